"""Large intermediates of formulas never exist whole. Plans are made from shapes, and never run."""

import re

import pytest

import einloom

LIMIT = 64 * 2**20
POINTS, KEYS = 100_000, 32_768
KERNEL_SUM = "k[i,j] = exp(-gamma[] * sum[d]((x[i,d] - y[j,d])**2)); o[i] = k[i,j] * w[j]"
SCORES = "s[h,i,j] = 0.125 * q[h,i,d] * k[h,j,d]\n"
ATTENTION = {
    "logsumexp": "z[h,i] = logsumexp[j](s[h,i,j]); o[h,i,e] = exp(s[h,i,j] - z[h,i]) * v[h,j,e]",
    "softmax": """
        p[h,i,j] = exp(s[h,i,j] - max[j](s[h,i,j]))
        o[h,i,e] = p[h,i,j] * v[h,j,e] / sum[j](p[h,i,j])
    """,
    "causal": """
        m[h,i,j] = where(index(j) <= index(i), s[h,i,j], -inf)
        o[h,i,e] = exp(m[h,i,j] - logsumexp[j](m[h,i,j])) * v[h,j,e]
    """,
}

KERNELS = [
    pytest.param(
        KERNEL_SUM,
        {"gamma": (), "x": (POINTS, axes), "y": (POINTS, axes), "w": (POINTS,)},
        (POINTS,),
        id=f"kernel sum, {axes} axes",
    )
    for axes in (3, 16)
] + [
    pytest.param(
        SCORES + text,
        dict.fromkeys("qkv", (heads, KEYS, 64)),
        (heads, KEYS, 64),
        id=f"{name} attention, {heads} heads",
    )
    for name, text in ATTENTION.items()
    for heads in (1, 8)
]


def bytes_needed(program, shapes, threads=2):
    plan = program.explain(shapes)
    shared, each = re.search(r"^workspace: (\d+) bytes.*, and (\d+) bytes", plan, re.M).groups()
    assert "too large to run" not in plan
    return int(shared) + threads * int(each)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("text", "shapes", "result_shape"), KERNELS)
def test_a_kernel_and_its_gradients_fit(text, shapes, result_shape, dtype):
    step = einloom.program(text, dtype=dtype)
    forward = bytes_needed(step, shapes)
    assert forward < LIMIT
    gradients = step.gradient("o", step.inputs)
    assert bytes_needed(gradients, shapes | {"d_o": result_shape}) < max(LIMIT, 4 * forward)


def test_the_memory_limit_holds():
    shapes = {"gamma": (), "x": (POINTS, 3), "y": (POINTS, 3), "w": (POINTS,)}
    assert bytes_needed(einloom.program(KERNEL_SUM, memory_limit=2**18), shapes, threads=1) <= 2**18


DISTANCES = "r[i,j] = sum[d]((x[i,d] - y[j,d])**2)\n"
LOGITS = "s[i,j] = x[i,d] * y[j,d]\n"
SINKHORN = "f[i] = -logsumexp[j](g[j] - r[i,j]); g[j] = -logsumexp[i](f[i] - r[i,j])\n"
LOSSES = {
    "chamfer": DISTANCES + "o[] = sum[i](min[j](r[i,j])) + sum[j](min[i](r[i,j]))",
    "diameter": DISTANCES + "o[] = max[i,j](r[i,j])",
    "shifted": LOGITS + "o[] = sum[i,j](exp(s[i,j] - max[i,j](s[i,j])))",
    "mutual": LOGITS + "o[] = s[i,j] * (s[i,j] == max[j](s[i,j])) * (s[i,j] == max[i](s[i,j]))",
    "contrastive": LOGITS + "o[] = sum[i](logsumexp[j](s[i,j])) - s[i,i]",
    "hinge": LOGITS + "o[] = sum[i,j](maximum(0, 1 + s[i,j] - s[i,i]))",
    "sinkhorn": DISTANCES + "g[j] = 0 * y[j,d]\n" + 3 * SINKHORN + "o[] = g[j]",
}


@pytest.mark.parametrize("text", LOSSES.values(), ids=LOSSES)
def test_a_matrix_that_is_read_in_several_passes_is_computed_again(text):
    shapes = {"x": (30_000, 16), "y": (30_000, 16)}
    loss = einloom.program(text)
    assert bytes_needed(loss, shapes) < LIMIT
    assert bytes_needed(loss.gradient("o", wrt=["x", "y"]), shapes) < LIMIT


def test_the_gradient_of_many_iterations_keeps_only_their_vectors():
    loss = einloom.program(DISTANCES + "g[j] = 0 * y[j,d]\n" + 25 * SINKHORN + "o[] = g[j]")
    shapes = {"x": (30_000, 3), "y": (30_000, 3)}
    assert bytes_needed(loss.gradient("o", wrt=["x"]), shapes) < 2 * LIMIT


def test_the_gradient_of_a_trace_is_sliced():
    loss = einloom.program("e[n,i,j] = f[n,k,i] * f[n,k,j]; o[] = sum[n](exp(sum[k](e[n,k,k])))")
    assert bytes_needed(loss.gradient("o", wrt=["f"]), {"f": (10**7, 3, 3)}) < LIMIT
