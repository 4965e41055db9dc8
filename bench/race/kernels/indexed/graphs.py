"""Sums over the edges of a graph, or the elements of a mesh."""

import itertools
from typing import Any

import numpy as np
from numpy.random import Generator

from race.kernels.cpp_loop import c_loop
from race.kernels.indexed.indices import graph, scatter, starts
from race.kernels.recipe import Inputs, Recipe, Timed, Value, normal, normal32, to_torch


class message_passing(Recipe):
    """A graph network's layer: the edges' messages, summed at their targets, then a dense layer."""

    text = """
        total[target[e], f] += maximum(x[source[e], f] + sum[k](edge[e,k] * embed[k,f]), 0)
        y[n,g]               = (x[n,f] + total[n,f]) * w[f,g]
    """
    outputs = ("y",)
    constants = ("total", "source", "target", "embed", "w")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        nodes, edges, k, f = (7, 19, 3, 5) if small else (30_000, 360_000, 4, 64)
        source, target = graph(rng, nodes, edges)
        return {
            "total": np.zeros((nodes, f), np.float32),
            "source": source.astype(np.int64),
            "target": target.astype(np.int64),
            "x": normal32(rng, nodes, f),
            "edge": normal32(rng, len(source), k),
            "embed": normal32(rng, k, f, scale=0.5),
            "w": normal32(rng, f, f, scale=f**-0.5),
        }

    @staticmethod
    def plain(
        xp: Any,
        total: Value,
        source: Value,
        target: Value,
        x: Value,
        edge: Value,
        embed: Value,
        w: Value,
    ) -> Value:
        return (x + scatter(xp, total, target, xp.maximum(x[source] + edge @ embed, 0))) @ w

    @staticmethod
    def by_torch(
        total: Value, source: Value, target: Value, x: Value, edge: Value, embed: Value, w: Value
    ) -> Timed:
        _, source, target, x, edge, embed, w = to_torch(source, target, x, edge, embed, w)
        places = target[:, None].expand(-1, x.shape[1])
        return lambda: (
            x.scatter_add(0, places, x.index_select(0, source).addmm_(edge, embed).relu_()) @ w
        )

    @staticmethod
    def by_c(
        total: Value, source: Value, target: Value, x: Value, edge: Value, embed: Value, w: Value
    ) -> Timed:
        order = np.argsort(target, kind="stable").astype(np.int32)
        return c_loop(
            """
            constexpr long F = len(w), B = len(x) % 48 ? 1 : 48;
            #pragma omp parallel for schedule(dynamic, 8)
            for (long first = 0; first < len(x); first += B) {
              float block[B][F];
              FOR(l, B) {
                float total[F];
                FOR(f, F) total[f] = x[first + l][f];
                for (long e = start[first + l]; e < start[first + l + 1]; ++e) {
                  const float *from = x[source[e]], *features = edge[order[e]];
                  long later = min(e + 12, len(order) - 1);
                  prefetch(x[source[later]]), prefetch(edge[order[later]]);
                  SIMD FOR(f, F) {
                    float message = from[f];
                    UNROLL FOR(k, len(embed)) message += features[k] * embed[k][f];
                    total[f] += fmaxf(message, 0);
                  }
                }
                FOR(f, F) block[l][f] = total[f];
              }
              gemm<B, F, F>(block[0], w[0], y[first]);
            }""",
            {
                "start": starts(target[order], len(x)),
                "order": order,
                "source": source[order].astype(np.int32),
                "x": x,
                "edge": edge,
                "embed": embed,
                "w": w,
            },
            y=x,
        )


def harmonics(x: Value, y: Value, z: Value) -> Value:
    """Real spherical harmonics of a unit vector up to degree 2, each with a mean square of 1."""
    a, b = 3**0.5, 15**0.5
    return np.stack(
        [
            np.ones_like(x),
            a * y,
            a * z,
            a * x,
            b * x * y,
            b * y * z,
            5**0.5 / 2 * (3 * z * z - 1),
            b * x * z,
            b / 2 * (x * x - y * y),
        ],
        -1,
    )


def couplings() -> Inputs:
    """The 83 nonzero Clebsch-Gordan coefficients of the harmonics, on 11 paths of even parity."""
    (z, weight), angle = np.polynomial.legendre.leggauss(4), np.arange(8)[:, None] * np.pi / 4
    y = harmonics(
        np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z + 0 * angle
    )
    dense = np.einsum("azi,azj,azk,z->ijk", y, y, y, weight / 16)
    places = np.argwhere(abs(dense) > 1e-9)
    path = np.unique(np.sqrt(places).astype(int), axis=0, return_inverse=True)[1]
    left, right, result = places.T.copy()
    return {
        "cg": dense[left, right, result].astype(np.float32),
        "left": left,
        "right": right,
        "result": result,
        "path": path,
    }


class equivariant_conv(Recipe):
    """The tensor-product convolution of an equivariant interatomic potential."""

    text = """
        y[target[e], result[p], u] += cg[p] * x[source[e], left[p], u] * sh[e, right[p]]
                                    * radial[e, path[p], u]
    """
    outputs = ("y",)
    constants = ("y", "target", "source", "cg", "left", "right", "result", "path")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        atoms, edges, u = (5, 13, 3) if small else (2500, 50_000, 32)
        target, source = graph(rng, atoms, edges)
        direction = normal32(rng, 3, len(target))
        return dict(
            y=np.zeros((atoms, 9, u), np.float32),
            target=target,
            source=source,
            x=normal32(rng, atoms, 9, u),
            sh=harmonics(*direction / np.linalg.norm(direction, axis=0)),
            radial=normal32(rng, len(target), 11, u),
            **couplings(),
        )

    @staticmethod
    def plain(
        xp: Any,
        y: Value,
        target: Value,
        source: Value,
        x: Value,
        sh: Value,
        radial: Value,
        cg: Value,
        left: Value,
        right: Value,
        result: Value,
        path: Value,
    ) -> Value:
        products = x[source[:, None], left] * radial[:, path]
        mix = (xp.arange(9)[:, None] == result) * (cg * sh[:, right])[:, None]
        return scatter(xp, y, target, mix @ products)

    @staticmethod
    def by_c(
        y: Value,
        target: Value,
        source: Value,
        x: Value,
        sh: Value,
        radial: Value,
        cg: Value,
        left: Value,
        right: Value,
        result: Value,
        path: Value,
    ) -> Timed:
        """Generated code, with a line for each path and component of the result."""
        groups = itertools.groupby(
            sorted(zip(result, path, left, right, cg, strict=True)), lambda entry: entry[:2]
        )
        lines = "".join(
            f"total[{k}][u] += radial[e][{p}][u] * ("
            + "".join(f"{c:+.9f}f * sh[e][{j}] * from[{i}][u]" for _, _, i, j, c in group)
            + ");\n"
            for (k, p), group in groups
        )
        return c_loop(
            """
            #pragma omp parallel for schedule(dynamic, 16)
            FOR(n, len(y)) {
              float total[9][len(x[0][0])] = {};
              for (long e = start[n]; e < start[n + 1]; ++e) {
                const auto& from = x[source[e]];
                SIMD FOR(u, len(total[0])) { LINES }
              }
              memcpy(y[n], total, sizeof total);
            }""".replace("LINES", lines),
            {"start": starts(target, len(y)), "source": source, "x": x, "sh": sh, "radial": radial},
            y=y,
        )


class element_residual(Recipe):
    """Gather, multiply and scatter on hexahedra, whose matrices change at each Newton step."""

    text = "r[conn[e,a], i] += k[e,a,i,b,j] * u[conn[e,b], j]"
    outputs = ("r",)
    constants = ("r", "conn")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        x, y, z = (3, 1, 5) if small else (28, 24, 22)
        node = np.arange((x + 1) * (y + 1) * (z + 1), dtype=np.int32).reshape(x + 1, y + 1, z + 1)
        conn = np.stack(
            [node[a : a + x, b : b + y, c : c + z].ravel() for a, b, c in np.ndindex(2, 2, 2)], 1
        )
        return {
            "r": np.zeros((node.size, 3)),
            "conn": conn,
            "u": normal(rng, node.size, 3, scale=1e-3),
            "k": (rng.random((len(conn), 24, 24)) - 0.5 + 4 * np.eye(24)).reshape(-1, 8, 3, 8, 3),
        }

    @staticmethod
    def plain(xp: Any, r: Value, conn: Value, k: Value, u: Value) -> Value:
        return scatter(
            xp, r, conn, (k.reshape(-1, 24, 24) @ u[conn].reshape(-1, 24, 1)).reshape(-1, 8, 3)
        )

    @staticmethod
    def by_blas(r: Value, conn: Value, k: Value, u: Value) -> Timed:
        unknown = (3 * conn[..., None].astype(np.intp) + np.arange(3)).reshape(-1, 24)
        return lambda: np.bincount(
            unknown.ravel(), np.matvec(k.reshape(-1, 24, 24), u.take(unknown)).ravel()
        ).reshape(-1, 3)

    @staticmethod
    def by_c(r: Value, conn: Value, k: Value, u: Value) -> Timed:
        return c_loop(
            """
            constexpr long N = 3 * len(r);
            double* total = r[0];
            memset(r, 0, sizeof r);
            #pragma omp parallel for reduction(+ : total[:N])
            FOR(e, len(conn)) {
              double local[24];
              FOR(b, 8) FOR(j, 3) local[3 * b + j] = u[conn[e][b]][j];
              FOR(a, 8) FOR(i, 3) {
                double s = 0;
                #pragma omp simd reduction(+ : s)
                FOR(n, 24) s += k[e][3 * a + i][n] * local[n];
                total[3 * conn[e][a] + i] += s;
              }
            }""",
            {"conn": conn, "k": k.reshape(-1, 24, 24), "u": u},
            r=r,
        )
