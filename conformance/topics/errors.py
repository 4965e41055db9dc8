"""Calls that must be refused, and what the message must say."""

from collections.abc import Iterator

from .support.cases import labels, refusal
from .support.tensors import Json, counting

# Name, equation, position of the fault, and a part of the message. The operand is 2 x 3.
MALFORMED = [
    ("repeated_output_label", "ij->ii", 5, "'i'"),
    ("unknown_output_label", "ij->ik", 5, "'k'"),
    ("digit", "i1", 1, "'1'"),
    ("stray_character", "ij->i$", 5, "'$'"),
    ("underscore", "_j", 0, "'_'"),
    ("code_point_below_the_labels", "i¿", 1, "U+00BF"),
    ("control_character", "i\vj", 1, "U+000B"),
    ("positions_count_code_points", "α😀->?", 4, "'?'"),
    ("positions_count_blanks", " i j ?", 5, "'?'"),
    ("half_an_arrow", "ij-i", 2, "'->'"),
    ("arrow_head_alone", "ij>i", 2, "'>'"),
    ("two_arrows", "ij->i->i", 5, "'->'"),
    ("two_outputs", "ij->i,j", 5, "comma"),
    ("one_dot", "i.j", 1, "'...'"),
    ("two_dots", "..ij", 0, "'...'"),
    ("four_dots", "....ij", 3, "'...'"),
    ("two_ellipses", "...i...", 4, "ellipsis"),
    ("two_ellipses_in_the_output", "...i->...i...", 10, "ellipsis"),
]

# Name, equation, shapes, and parts of the message.
MISFITS = [
    ("too_few_operands", "i,i", [[2]], ["2 operands", "1 was"]),
    ("too_many_operands", "i", [[2], [2]], ["1 operand", "2 were"]),
    ("too_few_labels", "i,i", [[2], [2, 3]], ["operand 1", "2 axes", "1 label"]),
    ("too_many_labels", "ijk", [[2, 3]], ["operand 0", "2 axes", "3 labels"]),
    ("too_many_labels_beside_an_ellipsis", "i...jk", [[2, 3]], ["2 axes", "3 labels"]),
    ("empty_term_on_a_vector", "", [[1]], ["operand 0", "1 axis"]),
    ("unequal_sizes", "ij,jk", [[2, 3], [4, 5]], ["'j'", "3 in operand 0", "4 in operand 1"]),
    ("unequal_past_a_size_1", "i,i,i", [[1], [3], [4]], ["3 in operand 1", "4 in operand 2"]),
    ("size_0_does_not_broadcast", "i,i", [[0], [2]], ["0 in operand 0", "2 in operand 1"]),
    ("unequal_ellipses", "...,...", [[2, 3], [2]], ["3 in operand 0", "2 in operand 1"]),
    ("unequal_diagonal", "ii", [[2, 3]], ["'i'", "operand 0", "2 and 3"]),
    ("diagonal_does_not_broadcast", "ii->i", [[1, 3]], ["'i'", "operand 0", "1 and 3"]),
]

LOOK_ALIKES = [
    ("comma", "ij，jk->ik", "U+FF0C", "','"),
    ("arrow", "ij,jk→ik", "U+2192", "'->'"),
    ("ellipsis", "…ij,jk", "U+2026", "'...'"),
    ("zero_width_space", "ij,j\u200bk", "U+200B", "looks like"),
]


def cases() -> Iterator[Json]:
    matrix, other = counting([2, 3]), counting([3, 4])
    for name, equation, position, part in MALFORMED:
        mentions = [part, f"position {position}"]
        yield refusal(
            name,
            equation,
            matrix,
            kind="equation",
            position=position,
            mentions=mentions,
            peers_refuse=True,
        )
    for name, equation, shapes, mentions in MISFITS:
        operands = map(counting, shapes)
        yield refusal(name, equation, *operands, kind="shape", mentions=mentions, peers_refuse=True)
    for name, equation, *mentions in LOOK_ALIKES:
        yield refusal(
            f"look_alike_{name}", equation, matrix, other, kind="shape", mentions=mentions
        )

    yield refusal("look_alike_dash", "ij–>i", matrix, kind="equation", mentions=["U+2013", "'-'"])
    # NumPy takes this one and reads out of bounds.
    yield refusal(
        "diagonal_of_size_0_and_3", "ii->i", counting([0, 3]), kind="shape", mentions=["0 and 3"]
    )
    yield refusal("no_operands", "i", kind="shape", mentions=["1 operand", "0 were"])
    yield refusal("zero_byte", "ij\0->i", matrix, kind="equation", position=2)
    yield refusal(
        "negative_integer_label", labels([0, -1]), matrix, kind="equation", mentions=["-1"]
    )
    yield refusal(
        "unknown_integer_label",
        labels([0, 1], output=[12]),
        matrix,
        kind="equation",
        mentions=["12"],
        peers_refuse=True,
    )
