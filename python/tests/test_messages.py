"""The mistakes that a newcomer is likeliest to make. Each message names the cause and a remedy."""

import re

import numpy as np
import pytest

from einloom import einsum, plan, program

A, B, X = np.ones((2, 3)), np.ones((3, 5)), np.ones(3)
PRODUCT = "c[row,col] = a[row,inner] * b[inner,col]"


def message_of(call):
    with pytest.raises((ValueError, TypeError, IndexError, AttributeError)) as caught:
        call()
    return str(caught.value)


@pytest.mark.parametrize(
    ("call", "cause", "remedy"),
    [
        (lambda: einsum("ij,kj->ik", A, B), "label 'j' has size 3", "shapes (2, 3) and (3, 5)"),
        (lambda: einsum("ij,jk->ik", A), "names 2 operands", "one term for each operand"),
        (lambda: einsum("i,jk->ik", A, B), "has 1 label: i", "give each axis a label"),
        (lambda: einsum("ijl,jk->ik", A, B), "has 3 labels: i j l", "remove a label"),
        (lambda: einsum("ij,jk->il", A, B), "output label 'l'", "remove it after '->'"),
        (lambda: einsum("i->ii", X), "output label 'i'", "m[i,i] += d[i]"),
        (lambda: einsum("ii->i", A), "label 'i' is repeated", "slice the operand"),
        (lambda: einsum("row k, k col -> row", A, B), "labels: r o w k", "named()"),
        (lambda: einsum(PRODUCT, A, B), "invalid character '['", "goes to a program"),
        (lambda: einsum("ij->i", A, out=X), "out has shape (3)", "give out that shape"),
        (lambda: einsum("i", X, dtype="float32"), "float64 to float32", "casting='same_kind'"),
        (lambda: plan("ij", (4, 3))(A), "has shape (2, 3)", "make a plan for each shape"),
        (lambda: program(PRODUCT)(a=A, b=A), "label 'inner' has size 2 in 'b'", "use two labels"),
        (lambda: program(PRODUCT)(a=A), "the input 'b' is missing", "give it by name"),
        (lambda: program(PRODUCT)(a=A, B=B), "no input 'B'", "Check the spelling"),
        (lambda: program(PRODUCT)(A, B), "must be given by name", "name=array"),
        (lambda: program(PRODUCT)(a=A, b=B, out=A), "out must be", "out={'name': array}"),
        (lambda: program(PRODUCT)(a=A, b=X), "'b' has 2 labels", "one label for each axis"),
        (lambda: program(PRODUCT)(a=A, b=B).shape, "has no 'shape'", "results.c"),
        (lambda: program("y[at[n]] += 1")(at=[0]), "the input 'y' is missing", "such as zeros"),
        (lambda: program("y[i] = exp[x[i]]")(x=X), "the input 'exp'", "write exp(...)"),
        (lambda: program("y[n] = x[at[n]]")(x=X, at=[3]), "at[0] is 3", "write at[n] - 1 if"),
        (lambda: program("y[n] = x[at[n]]")(x=X, at=[7]), "at[0] is 7", "stay below that size"),
        (lambda: program("y[n] = x[at[n] - 1]")(x=X, at=[0]), "reaches -1", "check the shift"),
        (lambda: program("y[n] = x[at[n]]")(x=X, at=[-1]), "at[0] is -1", "weight 0"),
        (lambda: program("y[n] = x[at[n]]")(x=X, at=X), "'at' is an index array", "convert it"),
        (lambda: program("y[n] = x[at[n]]")(x=X, at=X > 0), "it is bool", "use where()"),
        (lambda: program("y[i] = 0.5 * x[i]")(x=[1]), "the number is 0.5", "a floating dtype"),
    ],
)
def test_a_wrong_call(call, cause, remedy):
    message = message_of(call)
    assert cause in message and remedy in message


@pytest.mark.parametrize(
    ("text", "cause", "remedy"),
    [
        ("ij,jk->ik", "after 'ij'", "give an equation to einsum"),
        ("y[i] = alpha * x[i]", "after 'alpha'", "alpha[]"),
        ("y[i] = i * x[i]", "after 'i'", "index(i)"),
        ("c[ij] = a[ik] * b[kj]", "label 'ij' of 'c'", "apart by commas"),
        ("y[i] = a[ij]", "label 'i' of 'y'", "apart by commas"),
        ("y[i,J] = a[i,j]", "label 'J' of 'y'", "spelling against 'j'"),
        ("y[i,j] = x[i]", "label 'j' of 'y'", "the option sizes"),
        ("y[i] = x[i]; return y", "after 'return'", "the names that it assigns"),
        ("y[i] = 1d0 * x[i]", "found 'd0'", "no suffix"),
        ("y[i] = sum(a[i,j])", "sum needs the labels", "sum[i](x[i]) if that is i"),
        ("c[i][j] = a[i][j]", "found '['", "one pair of brackets"),
        ("c(i,j) = a(i,j)", "after 'c'", "square brackets"),
        ("for i in range(n): y[i] = x[i]", "after 'for'", "needs no loop"),
        ("y[i] = np.exp(x[i])", "after 'np'", "no prefix"),
        ("y[i] = std::exp(x[i])", "after 'std'", "no prefix"),
        ("y[i] = 2 f[i]", "found 'f'", "needs its '*'"),
        ("y[i] = 0.5f * x[i]", "found 'f'", "no suffix"),
        ("y[i] = x[i]^2", "found '^'", "written **"),
        ("y[i] = pow(x[i], 2)", "no function 'pow'", "written **"),
        ("y[i] = a[i,j] @ x[j]", "found '@'", "a[i,k] * b[k,j]"),
        ("y[i] = (x[i] > 0) && (x[i] < 1)", "found '&'", "(a < b) * (c < d)"),
        ("y[i] = x[i] if x[i] > 0 else 0", "found 'if'", "where(condition, a, b)"),
        ("y[i] = a[i,:]", "found ':'", "give each axis a label"),
        ("y[i] *= x[i]", "found '*'", "on both sides"),
        ("y[i] = x[i] // half", "found '/'", "starts with #"),
        ("y[i] = x[(i+1) % 4]", "found '('", "needs an index array"),
        ("y[i] = x[i] - x[i-1]", "the subscript i-1", "add 1 to each subscript"),
        ("y[i] = (a[i,k] - x[k])**2", "label 'k'", "sum[k]((a[i,k] - x[k])**2)"),
    ],
)
def test_a_habit_of_another_language(text, cause, remedy):
    message = message_of(lambda: program(text))
    assert cause in message and remedy in message


@pytest.mark.parametrize(
    ("call", "meant"),
    [
        ("mean[row]", lambda v: v.mean(axis=0)),
        ("norm[row]", lambda v: np.linalg.norm(v, axis=0)),
        ("softmax[row]", lambda v: np.exp(v) / np.exp(v).sum(axis=0)),
        ("maximum[row]", lambda v: v.max(axis=0)),
        ("amin[col]", lambda v: v.min(axis=1, keepdims=True)),
        ("relu", lambda v: np.maximum(v, 0)),
        ("sigmoid", lambda v: 1 / (1 + np.exp(-v))),
        ("tan", np.tan),
    ],
)
def test_following_the_advice_gives_what_was_meant(call, meant):
    text, value = "y[row,col] = a[row,col] + 1 / (2 + {}**2)", "a[row,col] - 1"
    message = message_of(lambda: program(text.format(f"{call}({value})")))
    advice = re.search(r"; write (.*?)\. There", message)[1].replace("VALUE", value)
    a = np.random.default_rng(0).normal(1, size=(4, 3))
    assert np.allclose(program(text.format(advice))(a=a).y, a + 1 / (2 + meant(a - 1) ** 2))


def test_single_letters_between_blanks_are_not_taken_for_words():
    assert "named" not in message_of(lambda: einsum("i j, k j -> i k", A, B))


def test_explain_has_the_users_labels_on_a_copy_that_the_planner_made():
    step = program("""
        share[n,k]  = exp(-sum[d](((x[n,d] - mean[k,d]) * scale[k,d])**2))
        moment[k,d] = share[n,k] * x[n,d]
    """)
    text = step.explain(x=(50_000, 16), mean=(32, 16), scale=(32, 16))
    assert set(re.findall(r"\bx\[.*?\]", text)) == {"x[n d]"}
