"""Kernels of meshes, graphs, stencils and networks, against NumPy's own indexing."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import einloom
from support import assert_same

KERNELS = {}


def kernel(text, **inputs):
    """An input is its shape, a letter for each size, and for an index array `<` and its bound."""

    def register(plain):
        KERNELS[plain.__name__] = text, inputs, plain
        return plain

    return register


def scattered(start, places, values):
    total = start.copy()
    np.add.at(total, places, values)
    return total


@kernel("y[row[n]] += value[n] * x[column[n]]", y="i", row="n<i", column="n<j", value="n", x="j")
def matrix_times_vector(y, row, column, value, x):
    return scattered(y, row, value * x[column])


@kernel(
    "y[row[n], f] += value[n] * x[column[n], f]", y="if", row="n<i", column="n<j", value="n", x="jf"
)
def matrix_times_matrix(y, row, column, value, x):
    return scattered(y, row, value[:, None] * x[column])


@kernel(
    "s[n] = value[n] * a[row[n], k] * b[column[n], k]",
    row="n<i",
    column="n<j",
    value="n",
    a="if",
    b="jf",
)
def sampled_product(row, column, value, a, b):
    return value * np.einsum("nk,nk->n", a[row], b[column])


@kernel(
    "m[second[n], r] += value[n] * a[first[n], r] * c[third[n], r]",
    m="jf",
    first="n<i",
    second="n<j",
    third="n<k",
    value="n",
    a="if",
    c="kf",
)
def mttkrp(m, first, second, third, value, a, c):
    return scattered(m, second, value[:, None] * a[first] * c[third])


@kernel(
    """total[target[e], f] += maximum(x[source[e], f] + sum[k](edge[e,k] * embed[k,f]), 0)
       y[n,g] = (x[n,f] + total[n,f]) * w[f,g]""",
    total="if",
    source="n<i",
    target="n<i",
    x="if",
    edge="nk",
    embed="kf",
    w="ff",
)
def message_passing(total, source, target, x, edge, embed, w):
    return (x + scattered(total, target, np.maximum(x[source] + edge @ embed, 0))) @ w


@kernel(
    """y[target[e], result[p], u] +=
           cg[p] * x[source[e], left[p], u] * sh[e, right[p]] * radial[e, path[p], u]""",
    y="i9f",
    target="n<i",
    source="n<i",
    x="i9f",
    sh="n9",
    radial="nkf",
    cg="j",
    left="j<9",
    right="j<9",
    result="j<9",
    path="j<k",
)
def equivariant_convolution(y, target, source, x, sh, radial, cg, left, right, result, path):
    terms = (cg * sh[:, right])[..., None] * x[source[:, None], left] * radial[:, path]
    return scattered(y, (target[:, None], result), terms)


@kernel("r[conn[e,a], i] += k[e,a,i,b,j] * u[conn[e,b], j]", r="i3", conn="j8<i", k="j8383", u="i3")
def element_residual(r, conn, k, u):
    return scattered(r, conn, np.einsum("eaibj,ebj->eai", k, u[conn]))


@kernel(
    """v[x,y,z] = centre[] * u[x+1, y+1, z+1]
                + side[] * (u[x+0, y+1, z+1] + u[x+2, y+1, z+1] + u[x+1, y+0, z+1]
                          + u[x+1, y+2, z+1] + u[x+1, y+1, z+0] + u[x+1, y+1, z+2])""",
    u="ijf",
    centre="",
    side="",
)
def stencil(u, centre, side):
    around = sum(np.roll(u, step, axis) for step in (-1, 1) for axis in range(3))
    return (centre * u + side * around)[1:-1, 1:-1, 1:-1]


@kernel("o[n,x,y,k] = image[n, x + r, y + s, c] * w[r,s,c,k]", image="2ijk", w="33kf")
def convolution(image, w):
    return np.einsum("nxycrs,rsck->nxyk", sliding_window_view(image, (3, 3), (1, 2)), w)


@kernel(
    """h[t,s,f] = maximum(sum[d](x[t,d] * up[route[t,s], d, f]), 0)
       y[t,d] = gate[t,s] * h[t,s,f] * down[route[t,s], f, d]""",
    x="ij",
    route="i2<k",
    gate="i2",
    up="kjf",
    down="kfj",
)
def mixture_of_experts(x, route, gate, up, down):
    hidden = np.maximum(np.einsum("td,tsdf->tsf", x, up[route]), 0)
    return np.einsum("ts,tsf,tsfd->td", gate, hidden, down[route])


@kernel("y[b,f] = weight[b,l] * table[item[b,l], f]", table="nf", weight="ij", item="ij<n")
def embedding_bag(table, weight, item):
    return np.einsum("bl,blf->bf", weight, table[item])


@kernel(
    """c[n,0] += a[n,1] * b[n,2] - a[n,2] * b[n,1]
       c[n,1] += a[n,2] * b[n,0] - a[n,0] * b[n,2]
       c[n,2] += a[n,0] * b[n,1] - a[n,1] * b[n,0]""",
    c="n3",
    a="n3",
    b="n3",
)
def cross_products(c, a, b):
    return c + np.cross(a, b)


SIZES = {
    "tiny": {"n": 19, "i": 7, "j": 5, "k": 3, "f": 5},
    "several_tiles": {"n": 1500, "i": 67, "j": 21, "k": 4, "f": 40},
}


def sample(description, sizes, dtype, random):
    """Small whole numbers, whose sums are exact in any order."""
    sizes = sizes | {digit: int(digit) for digit in "2389"}
    axes, _, bound = description.partition("<")
    shape = [sizes[axis] for axis in axes]
    if bound:
        return random.integers(sizes[bound], size=shape, dtype=random.choice(["int32", "int64"]))
    return random.integers(-2, 3, shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", KERNELS)
def test_against_numpy(name, size, dtype):
    text, described, plain = KERNELS[name]
    random = np.random.default_rng(0)
    inputs = {key: sample(x, SIZES[size], dtype, random) for key, x in described.items()}
    step, right = einloom.program(text), plain(**inputs)
    assert_same(step(inputs)[0], right)

    bound = step.bind({key: inputs[key] for key, x in described.items() if "<" in x})
    (output,) = step.outputs
    out = inputs.get(output, np.empty_like(right))
    bound({key: inputs[key] for key in bound.inputs}, out={output: out})
    assert_same(out, right)
