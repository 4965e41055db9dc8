"""Products of sparse matrices and tensors."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.random import Generator

from race.kernels.cpp_loop import c_loop
from race.kernels.indexed.indices import distinct, graph, scatter, starts
from race.kernels.recipe import Inputs, Recipe, Timed, Value, normal, normal32, to_torch


def scipy_csr(row: Value, column: Value, value: Value, *shape: int) -> Value:
    csr_array = import_module("scipy.sparse").csr_array
    return csr_array((value, column, starts(row, shape[0])), shape)


def torch_csr(row: Value, column: Value, value: Value, *shape: int) -> Value:
    torch, *parts = to_torch(starts(row, shape[0]), column, value)
    return torch.sparse_csr_tensor(*parts, shape, check_invariants=True)


class spmv(Recipe):
    """A sparse matrix times a vector."""

    text = "y[row[n]] += value[n] * x[column[n]]"
    outputs = ("y",)
    constants = ("y", "row", "column", "value")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        nodes, edges = (7, 19) if small else (200_000, 4_000_000)
        row, column = graph(rng, nodes, edges)
        return {
            "y": np.zeros(nodes),
            "row": row,
            "column": column,
            "value": normal(rng, len(row)),
            "x": normal(rng, nodes),
        }

    @staticmethod
    def plain(xp: Any, y: Value, row: Value, column: Value, value: Value, x: Value) -> Value:
        return scatter(xp, y, row, value * x[column])

    @staticmethod
    def by_scipy(y: Value, row: Value, column: Value, value: Value, x: Value) -> Timed:
        a = scipy_csr(row, column, value, len(y), len(x))
        return lambda: a @ x

    @staticmethod
    def by_torch(y: Value, row: Value, column: Value, value: Value, x: Value) -> Timed:
        a = torch_csr(row, column, value, len(y), len(x))
        _, x = to_torch(x)
        return lambda: a @ x

    @staticmethod
    def by_c(y: Value, row: Value, column: Value, value: Value, x: Value) -> Timed:
        return c_loop(
            """
            #pragma omp parallel for schedule(dynamic, 2048)
            FOR(i, len(y)) {
              double total = 0;
              for (long n = start[i]; n < start[i + 1]; ++n) total += value[n] * x[column[n]];
              y[i] = total;
            }""",
            {"start": starts(row, len(y)), "column": column, "value": value, "x": x},
            y=y,
        )


class spmm(Recipe):
    """A sparse matrix times a dense one, as in a graph convolution."""

    text = "y[row[n], f] += value[n] * x[column[n], f]"
    outputs = ("y",)
    constants = ("y", "row", "column", "value")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        nodes, edges, f = (7, 19, 5) if small else (40_000, 600_000, 64)
        row, column = graph(rng, nodes, edges)
        return {
            "y": np.zeros((nodes, f), np.float32),
            "row": row,
            "column": column,
            "value": rng.random(len(row), np.float32),
            "x": normal32(rng, nodes, f),
        }

    @staticmethod
    def plain(xp: Any, y: Value, row: Value, column: Value, value: Value, x: Value) -> Value:
        return scatter(xp, y, row, value[:, None] * x[column])

    by_scipy = staticmethod(spmv.by_scipy)
    by_torch = staticmethod(spmv.by_torch)

    @staticmethod
    def by_c(y: Value, row: Value, column: Value, value: Value, x: Value) -> Timed:
        return c_loop(
            """
            #pragma omp parallel for schedule(dynamic, 512)
            FOR(i, len(y)) {
              float total[len(y[0])] = {};
              for (long n = start[i]; n < start[i + 1]; ++n) {
                const float weight = value[n], *from = x[column[n]];
                prefetch(x[column[min(n + 12, len(column) - 1)]]);
                SIMD FOR(f, len(total)) total[f] += weight * from[f];
              }
              FOR(f, len(total)) y[i][f] = total[f];
            }""",
            {"start": starts(row, len(y)), "column": column, "value": value, "x": x},
            y=y,
        )


class sddmm(Recipe):
    """A matrix product at the stored places of a sparse matrix only."""

    text = "s[n] = value[n] * a[row[n], k] * b[column[n], k]"
    outputs = ("s",)
    constants = ("row", "column", "value")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        nodes, edges, k = (7, 19, 5) if small else (40_000, 600_000, 64)
        row, column = graph(rng, nodes, edges)
        return {
            "row": row,
            "column": column,
            "value": rng.random(len(row), np.float32),
            "a": normal32(rng, nodes, k),
            "b": normal32(rng, nodes, k),
        }

    @staticmethod
    def plain(xp: Any, row: Value, column: Value, value: Value, a: Value, b: Value) -> Value:
        return value * (a[row] * b[column]).sum(1)

    @staticmethod
    def by_torch(row: Value, column: Value, value: Value, a: Value, b: Value) -> Timed:
        pattern = torch_csr(row, column, value, len(a), len(b))
        torch, value, a, b = to_torch(value, a, b)
        return lambda: torch.sparse.sampled_addmm(pattern, a, b.T, beta=0).values().mul_(value)

    @staticmethod
    def by_c(row: Value, column: Value, value: Value, a: Value, b: Value) -> Timed:
        return c_loop(
            """
            PARALLEL FOR(n, len(s)) {
              prefetch(b[column[min(n + 12, len(s) - 1)]]);
              float total = 0;
              FOR(k, len(a[0])) total += a[row[n]][k] * b[column[n]][k];
              s[n] = value[n] * total;
            }""",
            locals(),
            s=value,
        )


class sparse_mttkrp(Recipe):
    """The main step of a sparse CP decomposition. Entries are not sorted by the result's mode."""

    text = "m[second[n], r] += value[n] * a[first[n], r] * c[third[n], r]"
    outputs = ("m",)
    constants = ("m", "first", "second", "third", "value")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        shape, entries, r = (
            ((5, 7, 3), 31, 3) if small else ((12_000, 9_000, 28_000), 1_000_000, 16)
        )
        places = [(size * rng.random(entries) ** 2).astype(int) for size in shape]
        first, second, third = map(
            np.ascontiguousarray,
            np.unravel_index(distinct(np.ravel_multi_index(places, shape)), shape),
        )
        return {
            "m": np.zeros((shape[1], r)),
            "first": first,
            "second": second,
            "third": third,
            "value": 1.0 + rng.poisson(2, len(first)),
            "a": rng.random((shape[0], r)),
            "c": rng.random((shape[2], r)),
        }

    @staticmethod
    def plain(
        xp: Any,
        m: Value,
        first: Value,
        second: Value,
        third: Value,
        value: Value,
        a: Value,
        c: Value,
    ) -> Value:
        return scatter(xp, m, second, value[:, None] * a[first] * c[third])

    @staticmethod
    def by_scipy(
        m: Value, first: Value, second: Value, third: Value, value: Value, a: Value, c: Value
    ) -> Timed:
        csr_array = import_module("scipy.sparse").csr_array
        gather = csr_array((value, (second, np.arange(len(value)))), (len(m), len(value)))
        return lambda: gather @ (a.take(first, 0) * c.take(third, 0))

    @staticmethod
    def by_c(
        m: Value, first: Value, second: Value, third: Value, value: Value, a: Value, c: Value
    ) -> Timed:
        order = np.argsort(second, kind="stable")
        return c_loop(
            """
            #pragma omp parallel for schedule(dynamic, 32)
            FOR(j, len(m)) {
              double total[len(m[0])] = {};
              for (long n = start[j]; n < start[j + 1]; ++n) {
                const double weight = value[n], *p = a[first[n]], *q = c[third[n]];
                long later = min(n + 12, len(value) - 1);
                prefetch(a[first[later]]), prefetch(c[third[later]]);
                SIMD FOR(r, len(total)) total[r] += weight * p[r] * q[r];
              }
              FOR(r, len(total)) m[j][r] = total[r];
            }""",
            {
                "start": starts(second[order], len(m)),
                "first": first[order].astype(np.int32),
                "third": third[order].astype(np.int32),
                "value": value[order],
                "a": a,
                "c": c,
            },
            m=m,
        )
