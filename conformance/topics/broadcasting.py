"""Axes of size 1 and size 0."""

from collections.abc import Iterator
from math import inf, nan

from .support.cases import by_hand, case
from .support.tensors import Json, counting, filled, given

SHAPES = {
    "size_1_on_a_kept_label": ("ij,ij->ij", [[1, 3], [2, 1]]),
    "size_1_on_a_summed_label": ("ij,jk->ik", [[2, 1], [3, 4]]),
    "size_1_on_a_summed_label_second": ("ij,jk->ik", [[2, 3], [1, 4]]),
    "size_1_on_a_batch_label": ("bij,bjk->bik", [[1, 2, 3], [4, 3, 2]]),
    "size_1_in_two_of_three": ("i,i,i->", [[1], [4], [1]]),
    "size_1_diagonal": ("ii,i->i", [[1, 1], [3]]),
    "size_1_everywhere": ("ij,jk->ik", [[1, 1], [1, 1]]),
    "size_1_against_size_0_kept": ("ij,ij->ij", [[1, 3], [0, 3]]),
    "size_0_against_size_1_summed": ("ij,jk->ik", [[2, 0], [1, 3]]),
    "size_1_against_size_0_in_an_ellipsis": ("...i,...i->...", [[1, 2], [3, 0, 2]]),
    "size_0_result": ("ij,jk->ik", [[0, 3], [3, 2]]),
    "size_0_transpose": ("ij->ji", [[0, 3]]),
    "size_0_sum": ("ij->i", [[3, 0]]),
    "size_0_trace": ("ii", [[0, 0]]),
    "size_0_inside_a_chain": ("ij,jk,kl->il", [[2, 3], [3, 0], [0, 2]]),
    "size_0_summed_in_one_operand": ("ij,k->k", [[2, 0], [3]]),
}


def cases() -> Iterator[Json]:
    for name, (equation, shapes) in SHAPES.items():
        yield case(name, equation, *(counting(shape, "float32", 2) for shape in shapes))

    empty, special = counting([0], "float64"), given([inf, nan, 1])
    zeros = by_hand([0, 0, 0])
    yield case("empty_sum_beside_inf_and_nan", "i,j->j", empty, special, known=zeros)
    yield case("empty_sum_in_a_chain_with_nan", "j,i,j->j", special, empty, special, known=zeros)
    yield case("empty_sum_against_a_broadcast_nan", "i,i", given([nan]), empty, known=by_hand(0))
    yield case("empty_sum_of_bools", "ij->i", counting([2, 0], "bool"))
    yield case("empty_sum_overwrites_out", "ij->i", counting([3, 0]), out=filled([3], "int64", 9))
    yield case("empty_out", "ij->ji", counting([3, 0]), out=counting([0, 3]))
