"""What equations mean: explicit and implicit output, labels, blanks, ellipses and empty terms."""

from collections.abc import Iterator

from .support.cases import by_hand, case, labels
from .support.tensors import Json, counting, given, patterned

A, B, CUBE = counting([2, 3]), counting([3, 4]), counting([2, 3, 4])


def _meaning() -> Iterator[Json]:
    yield case("identity", ["ij->ij", "ij"], A)
    yield case("shared_label_kept", "ij,ij->ij", A, counting([2, 3], start=7))
    yield case("output_order_is_free", "ij,jk->ki", A, B)
    yield case("label_in_three_operands", "ij,jk,j->ik", A, B, counting([3]))
    yield case("trace", ["ii->", "ii"], counting([3, 3]))
    yield case("triple_diagonal", "iii->i", counting([3, 3, 3]))
    yield case("two_diagonals", "ijij->ji", counting([2, 3, 2, 3]))
    yield case("diagonal_then_product", "iji,jk->ik", counting([2, 3, 2]), B)
    chain = [A, B, counting([4, 2]), counting([2, 5])]
    yield case("chain", ["ij,jk,kl,lm->im", "ij,jk,kl,lm"], *chain)
    yield case("chain_by_a_given_path", "ij,jk,kl,lm->im", *chain, path=[[0, 3], [0, 1], [0, 1]])
    yield case("chain_in_one_step", "ij,jk,kl,lm->im", *chain, path=[[0, 1, 2, 3]])
    yield case("disconnected_operands", "ij,k,l->li", A, counting([4]), counting([5]))


def _labels() -> Iterator[Json]:
    yield case("implicit_output_is_sorted", ["cab", "cab->abc"], CUBE)
    yield case("implicit_capitals_come_first", ["aZB", "aZB->BZa"], CUBE)
    yield case("implicit_sums_a_label_used_thrice", ["i,i,i", "i,i,i->"], counting([3]).times(3))
    yield case("capitals_are_other_labels", "aA->Aa", A)
    yield case("unicode_labels", ["αβ,βγ->αγ", "À×,×ÿ", "行中,中😀->行😀"], A, B, like="ij,jk->ik")
    yield case("unicode_implicit_order", ["βαz", "😀\uffe0À", "ĀÿZ"], CUBE, like="cba")
    yield case("look_alike_is_a_label_when_the_call_works", "i，->，i", A, like="ij->ji")
    yield case(
        "integer_labels", [labels([0, 1], [1, 2], output=[0, 2]), labels([0, 1], [1, 2])], A, B
    )
    yield case(
        "integer_labels_sort_as_numbers",
        [labels([100, 20, 3]), labels([2**63 - 1, 2**32, 0])],
        CUBE,
        like="cba",
    )
    yield case("integer_labels_and_ellipsis", labels([0, "..."], output=["...", 0]), CUBE)
    yield case("integer_labels_empty_output", labels([0, 1], output=[]), A)

    # A product of n copies of [[1, 1], [0, 1]] is [[1, n], [0, 1]].
    count = 300
    shear = given([[1, 1], [0, 1]], "int64").times(count)
    letters = ",".join(chr(0xC0 + n) + chr(0xC1 + n) for n in range(count))
    numbers = labels(*([n, n + 1] for n in range(count)))
    power = by_hand([[1, count], [0, 1]])
    yield case("hundreds_of_labels", [letters, numbers], shear, known=power, fast_only=True)
    two = given([[2]]).times(count)
    yield case("hundreds_of_size_1_labels", [letters, numbers], two, known=by_hand([[2.0**count]]))


def _blanks() -> Iterator[Json]:
    spaced = [" i j , j k -> i k ", "ij,\tjk\r\n->ik\n", "ij,\u00a0jk-\u00a0>ik", "ij,jk - > ik"]
    yield case("blanks", [*spaced], A, B, like="ij,jk->ik")
    yield case("blanks_inside_an_ellipsis", [". . .i->i. .\t."], CUBE, like="...i->i...")


def _ellipses() -> Iterator[Json]:
    yield case("ellipsis_first", "...k->k...", CUBE)
    yield case("ellipsis_in_the_middle", "i...k->k...i", CUBE)
    yield case("ellipsis_last", "i...->...i", CUBE)
    yield case("ellipsis_alone", ["...", "...->..."], CUBE)
    yield case("ellipsis_leads_the_implicit_output", ["b...a", "b...a->...ab"], CUBE)
    yield case("ellipsis_of_no_axes", "i...j,...jk->...ik", A, B)
    yield case("ellipsis_inside_a_diagonal", "i...i->...i", counting([2, 3, 2]))
    yield case("ellipses_align_from_the_right", "...i,...i->...", CUBE, B)
    yield case("ellipses_broadcast", "...,...", counting([2, 1, 4]), counting([3, 1]))
    yield case("ellipsis_left_out_is_summed", "...k->k", CUBE)
    yield case("ellipses_left_out_are_multiplied_along", "...i,...i->i", CUBE, B)
    yield case("ellipsis_only_in_the_output", ["ij->...ji", "ij->j...i"], A)


def _empty_terms() -> Iterator[Json]:
    three, four = given(3, "int64"), given(4, "int64")
    yield case("empty_equation", ["", "->", "...", " ", labels([])], three)
    yield case("two_empty_terms", [",->", ","], three, four)
    yield case("empty_term_first", [",ij->ij", ",ij"], three, A)
    yield case("empty_term_between", "ij,,jk", A, three, B)


def _result_order() -> Iterator[Json]:
    operands = patterned([2, 3, 4]), patterned([4, 5], period=13)
    for order in ("row_major", "column_major", "fastest"):
        yield case(f"order_{order}", "bik,kj->jbi", *operands, order=order)


def cases() -> Iterator[Json]:
    for group in (_meaning, _labels, _blanks, _ellipses, _empty_terms, _result_order):
        yield from group()
