"""Kernels that need formulas: functions, quotients and reductions."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.random import Generator

from race.kernels.cpp_loop import c_loop, panels
from race.kernels.recipe import Inputs, Recipe, Timed, Value, normal, normal32, to_torch


def logsumexp(xp: Any, x: Value, axis: int) -> Value:
    top = x.max(axis, keepdims=True)
    return xp.log(xp.exp(x - top).sum(axis)) + top.squeeze(axis)


class rbf_matvec(Recipe):
    """A Gaussian kernel matrix times a vector, as in kernel ridge regression."""

    text = """
        k[i,j] = exp(-gamma[] * sum[d]((x[i,d] - y[j,d])**2))
        p[i]   = k[i,j] * w[j]
    """
    outputs = ("p",)
    constants = ("y", "gamma")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        n, m, d = (7, 11, 3) if small else (3000, 3000, 4)
        return {
            "x": normal(rng, n, d),
            "y": normal(rng, m, d),
            "w": normal(rng, m),
            "gamma": np.float64(0.25),
        }

    @staticmethod
    def plain(xp: Any, x: Value, y: Value, w: Value, gamma: Value) -> Value:
        return xp.exp(-gamma * ((x[:, None] - y) ** 2).sum(-1)) @ w

    @staticmethod
    def by_scipy(x: Value, y: Value, w: Value, gamma: Value) -> Timed:
        cdist = import_module("scipy.spatial.distance").cdist
        return lambda: np.exp(-gamma * cdist(x, y, "sqeuclidean")) @ w

    @staticmethod
    def by_sklearn(x: Value, y: Value, w: Value, gamma: Value) -> Timed:
        rbf_kernel = import_module("sklearn.metrics.pairwise").rbf_kernel
        return lambda: rbf_kernel(x, y, gamma) @ w

    @staticmethod
    def by_c(x: Value, y: Value, w: Value, gamma: Value) -> Timed:
        y = y.T
        return c_loop(
            """
            PARALLEL FOR(i, len(x)) {
              double total = 0;
              FOR(j, len(w)) {
                double r = 0;
                UNROLL FOR(d, len(y)) r += (x[i][d] - y[d][j]) * (x[i][d] - y[d][j]);
                total += exp(-gamma * r) * w[j];
              }
              p[i] = total;
            }""",
            locals(),
            p=np.empty(len(x)),
        )


class nbody_forces(Recipe):
    """Softened gravity between all pairs."""

    text = """
        r2[i,j]    = sum[d]((x[j,d] - x[i,d])**2) + soft[]
        force[i,d] = m[i] * m[j] * (x[j,d] - x[i,d]) / (r2[i,j] * sqrt(r2[i,j]))
    """
    outputs = ("force",)
    constants = ("m", "soft")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        n = 13 if small else 3000
        return {"x": normal(rng, n, 3), "m": rng.uniform(0.5, 2, n), "soft": np.float64(1e-3)}

    @staticmethod
    def plain(xp: Any, x: Value, m: Value, soft: Value) -> Value:
        apart = x - x[:, None]
        r2 = (apart**2).sum(-1) + soft
        return m[:, None] * ((m / (r2 * xp.sqrt(r2)))[..., None] * apart).sum(1)

    @staticmethod
    def by_scipy(x: Value, m: Value, soft: Value) -> Timed:
        cdist = import_module("scipy.spatial.distance").cdist

        def call() -> Value:
            r2 = cdist(x, x, "sqeuclidean") + soft
            pull = m / (r2 * np.sqrt(r2))
            return m[:, None] * (pull @ x - pull.sum(1)[:, None] * x)

        return call

    @staticmethod
    def by_c(x: Value, m: Value, soft: Value) -> Timed:
        return c_loop(
            """
            static double t[3][len(x)];
            FOR(j, len(x)) FOR(d, 3) t[d][j] = x[j][d];
            PARALLEL FOR(i, len(x)) {
              double f0 = 0, f1 = 0, f2 = 0;
              FOR(j, len(x)) {
                double a = t[0][j] - x[i][0], b = t[1][j] - x[i][1], c = t[2][j] - x[i][2];
                double r2 = a * a + b * b + c * c + soft, s = 1 / sqrtf(r2);
                s *= 1.5 - 0.5 * r2 * s * s;  // A Newton step: faster than a root and a division.
                s = m[j] * s * s * s;
                f0 += s * a, f1 += s * b, f2 += s * c;
              }
              force[i][0] = m[i] * f0, force[i][1] = m[i] * f1, force[i][2] = m[i] * f2;
            }""",
            locals(),
            force=x,
        )


class attention(Recipe):
    """Softmax attention with eight heads."""

    text = """
        s[h,i,j] = scale[] * q[h,i,d] * k[h,j,d]
        e[h,i,j] = exp(s[h,i,j] - max[l](s[h,i,l]))
        o[h,i,d] = e[h,i,j] * v[h,j,d] / sum[l](e[h,i,l])
    """
    outputs = ("o",)
    constants = ("scale",)

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        h, n, d = (3, 7, 5) if small else (8, 1024, 64)
        return {
            "q": normal32(rng, h, n, d),
            "k": normal32(rng, h, n, d),
            "v": normal32(rng, h, n, d),
            "scale": np.float32(d**-0.5),
        }

    @staticmethod
    def plain(xp: Any, q: Value, k: Value, v: Value, scale: Value) -> Value:
        s = scale * q @ k.swapaxes(1, 2)
        e = xp.exp(s - s.max(-1, keepdims=True))
        return e @ v / e.sum(-1, keepdims=True)

    @staticmethod
    def by_torch(q: Value, k: Value, v: Value, scale: Value) -> Timed:
        torch, q, k, v = to_torch(q[None], k[None], v[None])
        return lambda: torch.nn.functional.scaled_dot_product_attention(
            q, k, v, scale=float(scale)
        )[0]


class gelu_mlp(Recipe):
    """A transformer's feed-forward block: layer norm, two layers and the residual."""

    text = """
        c[t,d] = x[t,d] - sum[e](x[t,e]) / width[]
        n[t,d] = c[t,d] / sqrt(sum[e](c[t,e]**2) / width[] + 1e-5) * gain[d] + shift[d]
        h[t,f] = n[t,d] * w1[d,f] + b1[f]
        g[t,f] = 0.5 * h[t,f] * (1 + tanh(0.7978845608 * (h[t,f] + 0.044715 * h[t,f]**3)))
        y[t,d] = x[t,d] + g[t,f] * w2[f,d] + b2[d]
    """
    outputs = ("y",)
    constants = ("width", "gain", "shift", "w1", "b1", "w2", "b2")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        t, d, f = (7, 5, 11) if small else (1920, 256, 1024)
        return {
            "x": normal32(rng, t, d),
            "width": np.float32(d),
            "gain": 1 + normal32(rng, d, scale=0.1),
            "shift": normal32(rng, d, scale=0.1),
            "w1": normal32(rng, d, f, scale=d**-0.5),
            "b1": normal32(rng, f, scale=0.1),
            "w2": normal32(rng, f, d, scale=f**-0.5),
            "b2": normal32(rng, d, scale=0.1),
        }

    @staticmethod
    def plain(
        xp: Any,
        x: Value,
        width: Value,
        gain: Value,
        shift: Value,
        w1: Value,
        b1: Value,
        w2: Value,
        b2: Value,
    ) -> Value:
        n = (x - x.mean(1, keepdims=True)) / xp.sqrt(x.var(1, keepdims=True) + 1e-5) * gain + shift
        h = n @ w1 + b1
        return x + 0.5 * h * (1 + xp.tanh(0.7978845608 * (h + 0.044715 * h * h * h))) @ w2 + b2

    @staticmethod
    def by_torch(
        x: Value,
        width: Value,
        gain: Value,
        shift: Value,
        w1: Value,
        b1: Value,
        w2: Value,
        b2: Value,
    ) -> Timed:
        torch, x, gain, shift, w1, b1, w2, b2 = to_torch(x, gain, shift, w1, b1, w2, b2)

        def call() -> Value:
            h = torch.addmm(b1, torch.layer_norm(x, gain.shape, gain, shift), w1)
            return torch.addmm(b2, torch.ops.aten.gelu_(h, approximate="tanh"), w2).add_(x)

        return call

    @staticmethod
    def by_onednn(
        x: Value,
        width: Value,
        gain: Value,
        shift: Value,
        w1: Value,
        b1: Value,
        w2: Value,
        b2: Value,
    ) -> Timed:
        """The fused layers, on packed weights, that torch.compile would call."""
        torch, x, gain, shift, w1, b1, w2, b2 = to_torch(
            x, gain, shift, w1.T.copy(), b1, w2.T.copy(), b2
        )
        w1, w2 = (torch.ops.mkldnn._reorder_linear_weight(w, len(x)) for w in (w1, w2))
        linear = torch.ops.mkldnn._linear_pointwise
        return lambda: linear.binary(
            linear(torch.layer_norm(x, gain.shape, gain, shift), w1, b1, "gelu", [], "tanh"),
            x,
            w2,
            b2,
            "add",
        )

    @staticmethod
    def by_c(
        x: Value,
        width: Value,
        gain: Value,
        shift: Value,
        w1: Value,
        b1: Value,
        w2: Value,
        b2: Value,
    ) -> Timed:
        w1, w2 = panels(w1), panels(w2)
        return c_loop(
            """
            constexpr long D = len(b2), F = len(b1), P = len(w1[0][0]), Q = len(w2[0][0]);
            constexpr long B = len(x) % 48 ? 1 : 48;
            PARALLEL for (long first = 0; first < len(x); first += B) {
              alignas(64) float n[B][D], g[B][F], a[B][P], b[B][Q];
              FOR(t, B) {
                const float* row = x[first + t];
                float mean = 0, variance = 0;
                FOR(d, D) mean += row[d] / width;
                FOR(d, D) variance += (row[d] - mean) * (row[d] - mean) / width;
                FOR(d, D) n[t][d] = (row[d] - mean) / sqrtf(variance + 1e-5f) * gain[d] + shift[d];
              }
              FOR(p, F / P) {
                gemm<B, P, D>(n[0], w1[p][0], a[0]);
                FOR(t, B) SIMD FOR(f, P) {
                  float h = a[t][f] + b1[p * P + f];
                  g[t][p * P + f] =
                      h / (1 + expf(-2 * 0.7978845608f * (h + 0.044715f * h * h * h)));
                }
              }
              FOR(q, D / Q) {
                gemm<B, Q, F>(g[0], w2[q][0], b[0]);
                FOR(t, B) SIMD FOR(d, Q)
                  y[first + t][q * Q + d] = x[first + t][q * Q + d] + b[t][d] + b2[q * Q + d];
              }
            }""",
            locals(),
            y=x,
        )


class mixture_likelihood(Recipe):
    """Each point's log-likelihood under Gaussians; `root` is a precision's Cholesky factor."""

    text = """
        bias[k]  = log(weight[k]) + sum[d](log(root[k,d,d]) - 0.9189385332046727)
        z[n,k,e] = (x[n,d] - mean[k,d]) * root[k,d,e]
        score[n] = logsumexp[k](bias[k] - 0.5 * sum[e](z[n,k,e]**2))
    """
    outputs = ("score",)
    constants = ("weight", "mean", "root")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        n, k, d = (11, 3, 5) if small else (100_000, 16, 8)
        mean = normal(rng, k, d, scale=1.5)
        return {
            "x": mean[rng.integers(k, size=n)] + normal(rng, n, d),
            "weight": rng.dirichlet(np.full(k, 5.0)),
            "mean": mean,
            "root": np.triu(normal(rng, k, d, d, scale=0.1)) + np.eye(d),
        }

    @staticmethod
    def plain(xp: Any, x: Value, weight: Value, mean: Value, root: Value) -> Value:
        bias = xp.log(weight) + (
            xp.log(xp.diagonal(root, axis1=1, axis2=2)) - 0.9189385332046727
        ).sum(1)
        return logsumexp(xp, bias[:, None] - 0.5 * (((x - mean[:, None]) @ root) ** 2).sum(-1), 0)

    @staticmethod
    def by_sklearn(x: Value, weight: Value, mean: Value, root: Value) -> Timed:
        mixture = import_module("sklearn.mixture").GaussianMixture
        model = mixture(len(weight))
        model.weights_, model.means_, model.precisions_cholesky_ = weight, mean, root
        return lambda: model.score_samples(x)

    @staticmethod
    def by_c(x: Value, weight: Value, mean: Value, root: Value) -> Timed:
        bias = np.log(weight) + (np.log(np.einsum("kdd->kd", root)) - 0.9189385332046727).sum(1)
        moved = np.einsum("kd,kde->ke", mean, root)
        return c_loop(
            """
            constexpr long K = len(mean), D = len(mean[0]), B = 32;
            PARALLEL for (long first = 0; first < len(x); first += B) {
              double t[D][B], s[K][B], top[B], total[B] = {};
              FOR(l, B) FOR(d, D) t[d][l] = x[min(first + l, len(x) - 1)][d];
              FOR(k, K) SIMD FOR(l, B) {
                double r = 0;
                UNROLL FOR(e, D) {
                  double z = -moved[k][e];
                  UNROLL FOR(d, D) z += t[d][l] * root[k][d][e];
                  r += z * z;
                }
                s[k][l] = bias[k] - 0.5 * r;
              }
              FOR(l, B) top[l] = s[0][l];
              FOR(k, K) SIMD FOR(l, B) top[l] = fmax(top[l], s[k][l]);
              FOR(k, K) SIMD FOR(l, B) total[l] += exp(s[k][l] - top[l]);
              SIMD FOR(l, B) top[l] += log(total[l]);
              FOR(l, min(B, len(x) - first)) score[first + l] = top[l];
            }""",
            locals(),
            score=np.empty(len(x)),
        )


class kmeans_assign(Recipe):
    """The nearest centre of each point. Every peer expands the square, which halves its work."""

    text = "near[i] = argmin[c](sum[d]((x[i,d] - centre[c,d])**2))"
    outputs = ("near",)

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        n, c, d = (37, 5, 3) if small else (100_000, 128, 16)
        centre = normal(rng, c, d)
        return {"x": centre[rng.integers(c, size=n)] + normal(rng, n, d), "centre": centre}

    @staticmethod
    def plain(xp: Any, x: Value, centre: Value) -> Value:
        return ((centre**2).sum(1) - 2 * x @ centre.T).argmin(1)

    @staticmethod
    def by_scipy(x: Value, centre: Value) -> Timed:
        vq = import_module("scipy.cluster.vq").vq
        return lambda: vq(x, centre, check_finite=False)[0]

    @staticmethod
    def by_sklearn(x: Value, centre: Value) -> Timed:
        k_means = import_module("sklearn.cluster").KMeans
        model = k_means(len(centre), init=centre, n_init=1).fit(centre)
        model.cluster_centers_ = centre
        return lambda: model.predict(x)

    @staticmethod
    def by_c(x: Value, centre: Value) -> Timed:
        return c_loop(
            """
            constexpr long C = len(centre), D = len(centre[0]), B = 32;
            double half[C] = {};
            FOR(c, C) FOR(d, D) half[c] += 0.5 * centre[c][d] * centre[c][d];
            PARALLEL for (long first = 0; first < len(x); first += B) {
              double t[D][B], best[B];
              long at[B] = {};
              FOR(l, B) FOR(d, D) t[d][l] = x[min(first + l, len(x) - 1)][d];
              FOR(l, B) best[l] = 1e300;
              FOR(c, C) SIMD FOR(l, B) {
                double r = half[c];
                UNROLL FOR(d, D) r -= t[d][l] * centre[c][d];
                at[l] = r < best[l] ? c : at[l];
                best[l] = fmin(r, best[l]);
              }
              FOR(l, min(B, len(x) - first)) near[first + l] = at[l];
            }""",
            locals(),
            near=np.empty(len(x), np.int64),
        )


def orbital_energies(rng: Generator, occupied: int, virtual: int) -> Inputs:
    return {
        "eo": np.sort(rng.uniform(-2, -0.3, occupied)),
        "ev": np.sort(rng.uniform(0.1, 4, virtual)),
    }


class df_mp2(Recipe):
    """The MP2 energy from density-fitted integrals. The experts visit only j <= i."""

    text = """
        v[i,a,j,b] = fit[i,a,q] * fit[j,b,q]
        energy[]   = v[i,a,j,b] * (2 * v[i,a,j,b] - v[i,b,j,a]) / (eo[i] + eo[j] - ev[a] - ev[b])
    """
    outputs = ("energy",)

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        o, v, q = (3, 5, 7) if small else (20, 96, 280)
        return dict(fit=normal(rng, o, v, q, scale=0.01), **orbital_energies(rng, o, v))

    @staticmethod
    def plain(xp: Any, fit: Value, eo: Value, ev: Value) -> Value:
        v, gap = xp.tensordot(fit, fit, (2, 2)), eo[:, None] - ev
        return (v * (2 * v - v.transpose(0, 3, 2, 1)) / (gap[:, :, None, None] + gap)).sum()

    @staticmethod
    def by_blas(fit: Value, eo: Value, ev: Value) -> Timed:
        def call() -> Value:
            gap, energy = eo[:, None] - ev, 0
            for i in range(len(eo)):
                v = (fit[: i + 1].reshape(-1, fit.shape[2]) @ fit[i].T).reshape(
                    i + 1, len(ev), len(ev)
                )
                t = v / (gap[: i + 1, :, None] + gap[i])
                pairs = 2 * np.einsum("jab,jab->j", t, v) - np.einsum("jab,jba->j", t, v)
                energy += 2 * pairs.sum() - pairs[i]
            return energy

        return call

    @staticmethod
    def by_c(fit: Value, eo: Value, ev: Value) -> Timed:
        return c_loop(
            """
            constexpr long V = len(ev), Q = len(fit[0][0]);
            double total = 0;
            #pragma omp parallel for schedule(dynamic) reduction(+ : total)
            for (long i = len(eo) - 1; i >= 0; --i) {
              alignas(64) double t[Q][V], v[V][V];
              FOR(q, Q) FOR(b, V) t[q][b] = fit[i][b][q];
              FOR(j, i + 1) {
                gemm<V, V, Q>(fit[j][0], t[0], v[0]);
                double pair = 0;
                FOR(a, V) FOR(b, V)
                  pair += v[a][b] * (2 * v[a][b] - v[b][a]) / (eo[i] + eo[j] - ev[a] - ev[b]);
                total += i == j ? pair : 2 * pair;
              }
            }
            energy = total;""",
            locals(),
            energy=np.empty(()),
        )


class triples_energy(Recipe):
    """The particle part of a triples correction. The expert visits only k <= j <= i."""

    text = """
        w[i,j,k,a,b,c] = t[i,j,a,d] * g[k,d,b,c]
        u[i,j,k,a,b,c] = w[i,j,k,a,b,c] + w[i,k,j,a,c,b] + w[j,i,k,b,a,c]
                       + w[j,k,i,b,c,a] + w[k,i,j,c,a,b] + w[k,j,i,c,b,a]
        energy[] = u[i,j,k,a,b,c] * (4 * u[i,j,k,a,b,c] + 2 * u[i,j,k,b,c,a]
                                     - 2 * (u[i,j,k,a,c,b] + u[i,j,k,b,a,c] + u[i,j,k,c,b,a]))
                 / (3 * (eo[i] + eo[j] + eo[k] - ev[a] - ev[b] - ev[c]))
    """
    outputs = ("energy",)

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        o, v = (3, 5) if small else (6, 32)
        return dict(
            t=normal(rng, o, o, v, v, scale=0.02),
            g=normal(rng, o, v, v, v, scale=0.05),
            **orbital_energies(rng, o, v),
        )

    @staticmethod
    def plain(xp: Any, t: Value, g: Value, eo: Value, ev: Value) -> Value:
        def order(labels: str, x: Value) -> Value:
            return xp.einsum(labels + "->ijkabc", x)

        def three(e: Value) -> Value:
            return e[:, None, None] + e[:, None] + e

        w = xp.einsum("ijad,kdbc->ijkabc", t, g, optimize=True)
        u = w + sum(
            order(labels, w) for labels in ("ikjacb", "jikbac", "jkibca", "kijcab", "kjicba")
        )
        z = (
            4 * u
            + 2 * order("ijkbca", u)
            - 2 * (order("ijkacb", u) + order("ijkbac", u) + order("ijkcba", u))
        )
        return (u * z / (3 * (three(eo)[..., None, None, None] - three(ev)))).sum()

    @staticmethod
    def by_c(t: Value, g: Value, eo: Value, ev: Value) -> Timed:
        return c_loop(
            """
            constexpr long O = len(eo), V = len(ev);
            double total = 0;
            #pragma omp parallel for schedule(dynamic) reduction(+ : total)
            FOR(ijk, O * O * O) {
              long i = ijk / O / O, j = ijk / O % O, k = ijk % O;
              if (j > i || k > j || i == k) continue;
              alignas(64) double w[V][V][V], u[V][V][V];
              auto form = [&](long p, long q, long r, auto& to) {
                gemm<V, V * V, V>(t[p][q][0], g[r][0][0], to[0][0]);
              };
              form(i, j, k, u);
              form(i, k, j, w); FOR(a, V) FOR(b, V) FOR(c, V) u[a][b][c] += w[a][c][b];
              form(j, i, k, w); FOR(a, V) FOR(b, V) FOR(c, V) u[a][b][c] += w[b][a][c];
              form(j, k, i, w); FOR(b, V) FOR(a, V) FOR(c, V) u[a][b][c] += w[b][c][a];
              form(k, i, j, w); FOR(a, V) FOR(c, V) FOR(b, V) u[a][b][c] += w[c][a][b];
              form(k, j, i, w); FOR(b, V) FOR(c, V) FOR(a, V) u[a][b][c] += w[c][b][a];
              double part = 0;
              FOR(a, V) FOR(b, a + 1) FOR(c, b + 1) {  // The six orders of a, b and c at once.
                double p = u[a][b][c], q = u[b][c][a], r = u[c][a][b];
                double x = u[a][c][b], y = u[b][a][c], z = u[c][b][a];
                double even = p + q + r, odd = x + y + z;
                double squares = p * p + q * q + r * r + x * x + y * y + z * z;
                part += (3 * squares + even * even + odd * odd - 4 * even * odd)
                      * (a == b || b == c ? 0.5 : 1)
                      / (eo[i] + eo[j] + eo[k] - ev[a] - ev[b] - ev[c]);
              }
              total += i == j || j == k ? part : 2 * part;
            }
            energy = total;""",
            locals(),
            energy=np.empty(()),
        )


class sinkhorn_step(Recipe):
    """Both half steps of entropic optimal transport, in logarithms, on a stored cost matrix."""

    text = """
        f[i] = eps[] * (log_a[i] - logsumexp[j]((g[j] - cost[i,j]) / eps[]))
        g[j] = eps[] * (log_b[j] - logsumexp[i]((f[i] - cost[i,j]) / eps[]))
    """
    outputs = ("f", "g")
    constants = ("cost", "log_a", "log_b", "eps")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        n, m = (7, 11) if small else (3000, 2500)
        x, y = rng.random((2, n, 1), np.float32), rng.random((2, 1, m), np.float32)
        log_a, log_b = (
            np.log(rng.dirichlet(np.full(size, 5.0))).astype(np.float32) for size in (n, m)
        )
        return {
            "cost": ((x - y) ** 2).sum(0),
            "g": normal32(rng, m, scale=0.05),
            "log_a": log_a,
            "log_b": log_b,
            "eps": np.float32(0.05),
        }

    @staticmethod
    def plain(xp: Any, cost: Value, g: Value, log_a: Value, log_b: Value, eps: Value) -> Value:
        f = eps * (log_a - logsumexp(xp, (g - cost) / eps, 1))
        return f, eps * (log_b - logsumexp(xp, (f[:, None] - cost) / eps, 0))

    @staticmethod
    def by_torch(cost: Value, g: Value, log_a: Value, log_b: Value, eps: Value) -> Timed:
        torch, scaled, g, log_a, log_b, eps = to_torch(-cost / eps, g, log_a, log_b, eps)

        def call() -> Value:
            f = log_a - torch.logsumexp(scaled + g / eps, 1)
            return eps * f, eps * (log_b - torch.logsumexp(scaled + f[:, None], 0))

        return call

    @staticmethod
    def by_c(cost: Value, g: Value, log_a: Value, log_b: Value, eps: Value) -> Timed:
        flipped = cost.T
        return c_loop(
            """
            auto half_step = [](auto& matrix, auto& old, auto& mass, auto& to) {
              PARALLEL FOR(i, len(to)) {
                float top = -1e30f, total = 0;
                FOR(j, len(old)) top = fmaxf(top, old[j] - matrix[i][j]);
                FOR(j, len(old)) total += expf((old[j] - matrix[i][j] - top) / eps);
                to[i] = eps * (mass[i] - logf(total)) - top;
              }
            };
            half_step(cost, g, log_a, f);
            half_step(flipped, f, log_b, new_g);""",
            locals(),
            f=log_a,
            new_g=g,
        )


class cross_entropy(Recipe):
    """A language model's last layer and its loss for each token."""

    text = """
        z[t,v]  = h[t,d] * w[v,d]
        loss[t] = logsumexp[v](z[t,v]) - z[t,v] * (word[v] == label[t])
    """
    outputs = ("loss",)
    constants = ("w", "word")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        t, v, d = (7, 13, 5) if small else (256, 32_016, 128)
        return {
            "h": normal32(rng, t, d),
            "w": normal32(rng, v, d, scale=2 * d**-0.5),
            "word": np.arange(v, dtype=np.uint16),
            "label": rng.integers(v, size=t, dtype=np.uint16),
        }

    @staticmethod
    def plain(xp: Any, h: Value, w: Value, word: Value, label: Value) -> Value:
        z = h @ w.T
        return logsumexp(xp, z, 1) - z[xp.arange(len(z)), label]

    @staticmethod
    def by_torch(h: Value, w: Value, word: Value, label: Value) -> Timed:
        torch, h, w, label = to_torch(h, w, label.astype(np.int64))
        return lambda: torch.nn.functional.cross_entropy(h @ w.T, label, reduction="none")

    @staticmethod
    def by_c(h: Value, w: Value, word: Value, label: Value) -> Timed:
        return c_loop(
            """
            constexpr long D = len(h[0]), B = len(w) % 48 ? 1 : 48, L = len(h) % 64 ? 1 : 64;
            PARALLEL for (long first = 0; first < len(h); first += L) {
              alignas(64) float t[D][L], z[B][L], top[L], total[L] = {};
              FOR(d, D) FOR(l, L) t[d][l] = h[first + l][d];
              FOR(l, L) top[l] = -1e30f;
              for (long v = 0; v < len(w); v += B) {
                gemm<B, L, D>(w[v], t[0], z[0]);
                SIMD FOR(l, L) {
                  float m = top[l];
                  UNROLL FOR(b, B) m = fmaxf(m, z[b][l]);
                  total[l] *= expf(top[l] - m), top[l] = m;
                }
                FOR(b, B) SIMD FOR(l, L) total[l] += expf(z[b][l] - top[l]);
              }
              FOR(l, L) {
                float right = 0;
                FOR(d, D) right += h[first + l][d] * w[label[first + l]][d];
                loss[first + l] = top[l] + logf(total[l]) - right;
              }
            }""",
            locals(),
            loss=np.empty(len(h), np.float32),
        )


class neo_hookean(Recipe):
    """The first Piola stress at many quadrature points; `eps` is the Levi-Civita symbol."""

    text = """
        cofactor[n,i,j] = 0.5 * eps[i,k,l] * eps[j,p,q] * f[n,k,p] * f[n,l,q]
        det[n]          = f[n,i,j] * cofactor[n,i,j] / 3
        stress[n,i,j]   = mu[] * f[n,i,j] + (lame[] * log(det[n]) - mu[]) / det[n] * cofactor[n,i,j]
    """
    outputs = ("stress",)
    constants = ("eps", "mu", "lame")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        return {
            "f": np.eye(3) + normal(rng, 11 if small else 300_000, 3, 3, scale=0.08),
            "eps": np.cross(np.eye(3)[:, None], np.eye(3)),
            "mu": np.float64(0.8),
            "lame": np.float64(1.2),
        }

    @staticmethod
    def plain(xp: Any, f: Value, eps: Value, mu: Value, lame: Value) -> Value:
        cofactor = xp.cross(xp.roll(f, -1, 1), xp.roll(f, -2, 1))
        det = (f[:, 0] * cofactor[:, 0]).sum(-1)[:, None, None]
        return mu * f + (lame * xp.log(det) - mu) / det * cofactor

    @staticmethod
    def by_c(f: Value, eps: Value, mu: Value, lame: Value) -> Timed:
        return c_loop(
            """
            constexpr long B = 64;
            PARALLEL for (long first = 0; first < len(f); first += B) {
              double t[3][3][B], s[3][3][B];
              FOR(l, B) UNROLL FOR(i, 3) UNROLL FOR(j, 3)
                t[i][j][l] = f[min(first + l, len(f) - 1)][i][j];
              FOR(l, B) {
                UNROLL FOR(i, 3) UNROLL FOR(j, 3)
                  s[i][j][l] = t[(i + 1) % 3][(j + 1) % 3][l] * t[(i + 2) % 3][(j + 2) % 3][l]
                             - t[(i + 1) % 3][(j + 2) % 3][l] * t[(i + 2) % 3][(j + 1) % 3][l];
                double det = t[0][0][l] * s[0][0][l] + t[0][1][l] * s[0][1][l]
                           + t[0][2][l] * s[0][2][l];
                double scale = (lame * log(det) - mu) / det;
                UNROLL FOR(i, 3) UNROLL FOR(j, 3) s[i][j][l] = mu * t[i][j][l] + scale * s[i][j][l];
              }
              FOR(l, min(B, len(f) - first)) UNROLL FOR(i, 3) UNROLL FOR(j, 3)
                stress[first + l][i][j] = s[i][j][l];
            }""",
            locals(),
            stress=f,
        )


class adam_step(Recipe):
    """An optimiser's update: a cheap chain, bound by memory, with three outputs."""

    text = """
        m[i]  = 0.9 * m[i] + 0.1 * g[i]
        v[i]  = 0.999 * v[i] + 0.001 * g[i]**2
        p[i] -= rate[] * m[i] / (sqrt(v[i]) + 1e-8)
    """
    outputs = ("p", "m", "v")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        n = 37 if small else 3_000_000
        return {
            "p": normal32(rng, n, scale=0.02),
            "g": normal32(rng, n, scale=0.01),
            "m": normal32(rng, n, scale=0.003),
            "v": 1e-4 * (0.5 + rng.random(n, np.float32)),
            "rate": np.float32(0.003),
        }

    @staticmethod
    def plain(xp: Any, p: Value, g: Value, m: Value, v: Value, rate: Value) -> Value:
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        return p - rate * m / (xp.sqrt(v) + 1e-8), m, v

    @staticmethod
    def by_torch(p: Value, g: Value, m: Value, v: Value, rate: Value) -> Timed:
        _, p, g, m, v = to_torch(p, g, m, v)

        def call() -> Value:
            new_m, new_v = m.lerp(g, 0.1), (0.999 * v).addcmul_(g, g, value=0.001)
            return p.addcdiv(new_m, new_v.sqrt().add_(1e-8), value=-float(rate)), new_m, new_v

        return call

    @staticmethod
    def by_c(p: Value, g: Value, m: Value, v: Value, rate: Value) -> Timed:
        return c_loop(
            """
            #pragma omp parallel for simd
            FOR(i, len(p)) {
              float mean = 0.9f * m[i] + 0.1f * g[i], square = 0.999f * v[i] + 0.001f * g[i] * g[i];
              new_m[i] = mean, new_v[i] = square;
              new_p[i] = p[i] - rate * mean / (sqrtf(square) + 1e-8f);
            }""",
            locals(),
            new_p=p,
            new_m=m,
            new_v=v,
        )


CASES = [
    rbf_matvec,
    nbody_forces,
    attention,
    gelu_mlp,
    mixture_likelihood,
    kmeans_assign,
    df_mp2,
    triples_energy,
    sinkhorn_step,
    cross_entropy,
    neo_hookean,
    adam_step,
]
