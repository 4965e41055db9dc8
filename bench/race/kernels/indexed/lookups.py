"""Gathers whose indices change at every call, so that nobody may prepare for them."""

from typing import Any

import numpy as np
from numpy.random import Generator

from race.kernels.cpp_loop import c_loop, panels
from race.kernels.recipe import Inputs, Recipe, Timed, Value, normal, normal32, to_torch


class mixture_of_experts(Recipe):
    """Each token goes through two of eight small networks. The routes change at every call."""

    text = """
        h[t,s,f] = maximum(sum[d](x[t,d] * up[route[t,s], d, f]), 0)
        y[t,d]   = gate[t,s] * h[t,s,f] * down[route[t,s], f, d]
    """
    outputs = ("y",)
    constants = ("up", "down")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        t, e, d, f = (7, 3, 5, 9) if small else (1536, 8, 256, 512)
        scores = normal(rng, t, e) + normal(rng, e, scale=0.3)
        return {
            "x": normal32(rng, t, d),
            "route": np.argsort(-scores)[:, :2].copy(),
            "gate": rng.dirichlet([3, 2], t).astype(np.float32),
            "up": normal32(rng, e, d, f, scale=d**-0.5),
            "down": normal32(rng, e, f, d, scale=f**-0.5),
        }

    @staticmethod
    def plain(xp: Any, x: Value, route: Value, gate: Value, up: Value, down: Value) -> Value:
        share = ((route == xp.arange(len(up))[:, None, None]) * gate).sum(-1, keepdims=True)
        return (share * (xp.maximum(x @ up, 0) @ down)).sum(0)

    @staticmethod
    def by_torch(x: Value, route: Value, gate: Value, up: Value, down: Value) -> Timed:
        torch, x, route, gate, up, down = to_torch(x, route.ravel(), gate.reshape(-1, 1), up, down)

        def call() -> Value:
            y = torch.zeros_like(x)
            for e, slots in enumerate(
                route.argsort().split(route.bincount(minlength=len(up)).tolist())
            ):
                tokens = slots // 2
                y.index_add_(
                    0,
                    tokens,
                    ((x.index_select(0, tokens) @ up[e]).relu_() @ down[e]).mul_(gate[slots]),
                )
            return y

        return call

    @staticmethod
    def by_c(x: Value, route: Value, gate: Value, up: Value, down: Value) -> Timed:
        return c_loop(
            """
            constexpr long T = len(x), E = len(up), D = len(x[0]), F = len(down[0][0]), B = 24;
            static int slots[E][2 * T];
            static float parts[2 * T][D];
            long count[E] = {};
            FOR(n, 2 * T) slots[route[n]][count[route[n]]++] = n;
            #pragma omp parallel
            FOR(e, E) {
              #pragma omp for schedule(dynamic) nowait
              for (long first = 0; first < count[e]; first += B) {
                constexpr long P = len(up[0][0][0]), Q = len(down[0][0][0]);
                alignas(64) float in[B][D] = {}, h[B][F], a[B][P], b[B][Q];
                long rows = min(B, count[e] - first);
                int* slot = slots[e] + first;
                FOR(l, rows) FOR(d, D) in[l][d] = x[slot[l] / 2][d];
                FOR(p, F / P) {
                  gemm<B, P, D>(in[0], up[e][p][0], a[0]);
                  FOR(l, B) FOR(f, P) h[l][p * P + f] = fmaxf(a[l][f], 0);
                }
                FOR(q, D / Q) {
                  gemm<B, Q, F>(h[0], down[e][q][0], b[0]);
                  FOR(l, rows) FOR(d, Q) parts[slot[l]][q * Q + d] = gate[slot[l]] * b[l][d];
                }
              }
            }
            PARALLEL FOR(t, T) FOR(d, D) y[t][d] = parts[2 * t][d] + parts[2 * t + 1][d];
            """,
            {
                "x": x,
                "route": route.ravel(),
                "gate": gate.ravel(),
                "up": panels(up),
                "down": panels(down),
            },
            y=x,
        )


class embedding_bag(Recipe):
    """Weighted sums of a large table's rows, as in a recommender. Each call has new items."""

    text = "y[b,f] = weight[b,l] * table[item[b,l], f]"
    outputs = ("y",)
    constants = ("table",)

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        rows, bags, items, f = (11, 7, 3, 5) if small else (400_000, 8192, 40, 64)
        return {
            "table": normal32(rng, rows, f),
            "weight": rng.random((bags, items), np.float32),
            "item": rng.permutation(rows)[(rows * rng.random((bags, items)) ** 4).astype(int)],
        }

    @staticmethod
    def plain(xp: Any, table: Value, weight: Value, item: Value) -> Value:
        return (weight[..., None] * table[item]).sum(1)

    @staticmethod
    def by_torch(table: Value, weight: Value, item: Value) -> Timed:
        torch, table, weight, item = to_torch(table, weight, item)
        return lambda: torch.nn.functional.embedding_bag(
            item, table, mode="sum", per_sample_weights=weight
        )

    @staticmethod
    def by_c(table: Value, weight: Value, item: Value) -> Timed:
        return c_loop(
            """
            PARALLEL FOR(b, len(y)) {
              float total[len(y[0])] = {};
              FOR(l, len(item[0])) {
                const float share = weight[b][l], *from = table[item[b][l]];
                prefetch(table[item[min(b + 1, len(y) - 1)][l]]);
                SIMD FOR(f, len(total)) total[f] += share * from[f];
              }
              FOR(f, len(total)) y[b][f] = total[f];
            }""",
            locals(),
            y=np.empty((len(item), table.shape[1]), np.float32),
        )
