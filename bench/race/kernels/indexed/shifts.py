"""Kernels with shifts and constant subscripts, and no index array."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.random import Generator

from race.kernels.cpp_loop import c_loop
from race.kernels.recipe import Inputs, Recipe, Timed, Value, normal, normal32, to_torch


class stencil_7(Recipe):
    """A step of the heat equation inside a cube."""

    text = """
        v[x,y,z] = centre[] * u[x+1, y+1, z+1]
                 + side[] * (u[x+0, y+1, z+1] + u[x+2, y+1, z+1] + u[x+1, y+0, z+1]
                           + u[x+1, y+2, z+1] + u[x+1, y+1, z+0] + u[x+1, y+1, z+2])
    """
    outputs = ("v",)
    constants = ("centre", "side")

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        return {
            "u": rng.random((5, 7, 9) if small else (152, 152, 162)),
            "centre": np.float64(0.4),
            "side": np.float64(0.1),
        }

    @staticmethod
    def plain(xp: Any, u: Value, centre: Value, side: Value) -> Value:
        m = slice(1, -1)
        return centre * u[m, m, m] + side * (
            u[:-2, m, m] + u[2:, m, m] + u[m, :-2, m] + u[m, 2:, m] + u[m, m, :-2] + u[m, m, 2:]
        )

    @staticmethod
    def by_c(u: Value, centre: Value, side: Value) -> Timed:
        return c_loop(
            """
            PARALLEL FOR(x, len(v)) FOR(y, len(v[0])) SIMD FOR(z, len(v[0][0]))
              v[x][y][z] = centre * u[x + 1][y + 1][z + 1]
                         + side * (u[x][y + 1][z + 1] + u[x + 2][y + 1][z + 1]
                                 + u[x + 1][y][z + 1] + u[x + 1][y + 2][z + 1]
                                 + u[x + 1][y + 1][z] + u[x + 1][y + 1][z + 2]);
            """,
            locals(),
            v=u[2:, 2:, 2:],
        )


class conv2d(Recipe):
    """A 3 x 3 convolution of a residual network, channels last, on padded images."""

    text = "o[n,x,y,k] = image[n, x + r, y + s, c] * w[r,s,c,k]"
    outputs = ("o",)
    constants = ("w",)

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        n, x, y, c, k = (3, 7, 9, 5, 3) if small else (8, 58, 58, 64, 64)
        return {"image": normal32(rng, n, x, y, c), "w": normal32(rng, 3, 3, c, k, scale=0.05)}

    @staticmethod
    def plain(xp: Any, image: Value, w: Value) -> Value:
        _, x, y, _ = image.shape
        windows = xp.concatenate(
            [image[:, r : r + x - 2, s : s + y - 2] for r, s in np.ndindex(3, 3)], -1
        )
        return xp.tensordot(windows, w.reshape(-1, w.shape[-1]), 1)

    @staticmethod
    def by_torch(image: Value, w: Value) -> Timed:
        torch, image, w = to_torch(image.transpose(0, 3, 1, 2), w.transpose(3, 2, 0, 1))
        w = w.contiguous(memory_format=torch.channels_last)
        return lambda: torch.conv2d(image, w).permute(0, 2, 3, 1)

    @staticmethod
    def by_onednn(image: Value, w: Value) -> Timed:
        torch, image, w = to_torch(image.transpose(0, 3, 1, 2), w.transpose(3, 2, 0, 1).copy())
        geometry = [0, 0], [1, 1], [1, 1], 1
        w = torch.ops.mkldnn._reorder_convolution_weight(w, *geometry, image.shape)
        return lambda: torch.ops.mkldnn._convolution_pointwise(
            image, w, None, *geometry, "none", [], ""
        ).permute(0, 2, 3, 1)

    @staticmethod
    def by_lax(image: Value, w: Value) -> Timed:
        jax = import_module("jax")
        image, w = jax.device_put((image, w))
        compiled = jax.jit(
            lambda *a: jax.lax.conv_general_dilated(
                *a, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
        )
        return lambda: compiled(image, w).block_until_ready()


class cross_products(Recipe):
    """The cross product of each pair of rows, by constant subscripts."""

    text = """
        c[n,0] += a[n,1] * b[n,2] - a[n,2] * b[n,1]
        c[n,1] += a[n,2] * b[n,0] - a[n,0] * b[n,2]
        c[n,2] += a[n,0] * b[n,1] - a[n,1] * b[n,0]
    """
    outputs = ("c",)
    constants = ("c",)

    @staticmethod
    def inputs(rng: Generator, small: bool) -> Inputs:
        n = 11 if small else 1_000_000
        return {"c": np.zeros((n, 3)), "a": normal(rng, n, 3), "b": normal(rng, n, 3)}

    @staticmethod
    def plain(xp: Any, c: Value, a: Value, b: Value) -> Value:
        return xp.cross(a, b)

    @staticmethod
    def by_torch(c: Value, a: Value, b: Value) -> Timed:
        torch, a, b = to_torch(a, b)
        return lambda: torch.linalg.cross(a, b)

    @staticmethod
    def by_c(c: Value, a: Value, b: Value) -> Timed:
        return c_loop(
            """
            #pragma omp parallel for simd
            FOR(n, len(a)) UNROLL FOR(i, 3)
              c[n][i] = a[n][(i + 1) % 3] * b[n][(i + 2) % 3]
                      - a[n][(i + 2) % 3] * b[n][(i + 1) % 3];
            """,
            {"a": a, "b": b},
            c=c,
        )
