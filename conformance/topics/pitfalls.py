"""Inputs on which other einsum libraries gave wrong results; the big ones are in large.json."""

from collections.abc import Iterator

from .support.cases import by_hand, case, labels, refusal
from .support.tensors import Json, counting, filled, given, patterned

# Name: equation, dtype and shapes.
PLAIN = {
    "two_traces": ("bbcdc->d", "int64", [[1, 1, 2, 1, 2]]),
    "diagonal_that_is_not_last": ("iij->ij", "float32", [[2, 2, 4]]),
    "trace_then_contract": ("iijk,kl->jl", "float64", [[2, 2, 20, 20], [20, 20]]),
    "sum_and_transpose": ("ijk->ki", "float32", [[2, 3, 4]]),
    "own_sums_then_dot": ("ab,ac->", "float64", [[50, 60], [50, 70]]),
    "own_sum_beside_a_contraction": ("obk,ijk->ioj", "int64", [[2, 4, 8], [2, 4, 8]]),
    "size_1_beside_an_empty_ellipsis": ("t...i,ti->t...", "float64", [[10, 2], [1, 2]]),
    "size_1_batch_first": ("...ij,...jk->...ik", "float32", [[1, 3, 4], [2, 4, 5]]),
    "size_1_batch_second": ("...ij,...jk->...ik", "float32", [[2, 3, 4], [1, 4, 5]]),
    "summed_ellipsis": ("i...->i", "int64", [[3, 3, 3]]),
    "empty_result": ("ij,j", "float32", [[0, 3], [3]]),
    "empty_sum_is_zeros": ("ij,jk->ik", "float32", [[4, 0], [0, 4]]),
    "axis_past_2_16": ("nij,nj->ni", "float32", [[65537, 2, 2], [65537, 2]]),
}


def cases() -> Iterator[Json]:
    for name, (equation, dtype, shapes) in PLAIN.items():
        operands = (patterned(shape, dtype, 11 + 2 * n) for n, shape in enumerate(shapes))
        yield case(name, equation, *operands)

    yield refusal(
        "unequal_repeated_label",
        "aabcb,abc",
        filled([3, 3, 4, 5, 6]),
        filled([3, 4, 5]),
        kind="shape",
        mentions=["'b'", "4 and 6"],
        peers_refuse=True,
    )
    yield case("trace_is_not_the_full_sum", "ii", counting([3, 3], "int32"), known=by_hand(15))

    ones = filled([2, 2], "float32")
    yield case(
        "wider_out_with_gaps",
        "ij,jk->ik",
        ones,
        ones,
        out=filled([], "float64", -7).view([2, 2], [4, 2]),
    )
    yield case("rank_0_out", "i,i->", given([1, 2]), given([3, 4]), out=given(-7))
    yield case(
        "rank_0_out_of_a_chain",
        "CB,iB,iC->",
        patterned([7, 7]),
        patterned([500, 7], period=13),
        patterned([500, 7], period=17),
        out=given(-7),
    )

    square = counting([3, 3], "float64")
    yield case("read_only_diagonal_view", "ia,a->ia", square, square.view([3], [4]))
    yield case(
        "size_1_axis_with_stride_0",
        "mn,ln->ml",
        patterned([]).view([1, 100], [0, 1]),
        patterned([4, 100], period=13),
    )

    narrow = filled([1000, 1], "uint8")
    yield case("uint8_wraps", "ij,ij->j", narrow, narrow, known=by_hand([232]))
    yield case(
        "uint8_in_a_wider_dtype",
        "ij,ij->j",
        narrow,
        narrow,
        compute_dtype="uint32",
        known=by_hand([1000]),
    )
    yield case("bool_sum_is_or", "ij->i", given([[0, 0, 0], [0, 1, 0], [1, 1, 0]], "bool"))

    pairs = [(0, 1), (1, 0), (127, 128), (128, 255), (255, 256), (0, 256), (44, 46), (45, 62)]
    yield case(
        "any_label_values",
        [labels(pair, pair, output=pair[:1]) for pair in pairs],
        filled([5, 6]).times(2),
        known=by_hand([6] * 5),
    )
    # Label 26 is where a mapping to letters passes from Z to a.
    deep = counting([2, *[1] * 23, 2, 3, 4], "float64")
    yield case("27_labels_stay_in_place", [labels(range(27)), "ABCDEFGHIJKLMNOPQRSTUVWXYZa"], deep)

    yield case(
        "transposed_matrix_vector",
        "ij,i->j",
        counting([2, 2], "float64"),
        filled([2]),
        known=by_hand([4, 6]),
    )
