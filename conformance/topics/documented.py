"""The 13 textbook uses of einsum, each against the PyTorch operation it stands for."""

from collections.abc import Callable, Iterator
from typing import Any

import torch

from .support.cases import case
from .support.oracle import Spelling, widen
from .support.tensors import Json, Shape, Tensor, counting, normal


def _count(*shape: int, start: int = 0) -> Tensor:
    return counting(shape, "int64", start)


def _random(*shapes: Shape, decimals: int = 2) -> list[Tensor]:
    return [normal(shape, "float32", seed, decimals) for seed, shape in enumerate(shapes)]


def _like(
    name: str, equations: list[Spelling], operation: Callable[..., Any], *operands: Tensor
) -> Json:
    result = operation(*(torch.from_numpy(widen(x.array(), x.dtype)) for x in operands))
    return case(name, equations, *operands, known=("pytorch, without einsum", result.numpy()))


def cases() -> Iterator[Json]:
    matrix = _count(2, 3)
    yield _like("diagonal", ["ii->i"], torch.diagonal, _count(3, 3))
    yield _like("transpose", ["ij->ji"], lambda a: a.transpose(0, 1), matrix)
    yield _like(
        "ellipsis_permute",
        ["...ij->...ji"],
        lambda a: a.permute(0, 1, 2, 4, 3),
        *_random([2, 3, 5, 7, 9]),
    )
    yield _like("reduce_sum", ["ij->"], torch.sum, matrix)
    yield _like("column_sum", ["ij->j"], lambda a: a.sum(dim=0), matrix)
    yield _like("matrix_vector", ["ik,k->i", "ik,k"], torch.mv, matrix, _count(3))
    yield _like("matmul", ["ik,kj->ij", "ik,kj"], torch.mm, matrix, _count(3, 5))
    yield _like("inner_product", ["i,i->", "i,i"], torch.dot, _count(3), _count(3, start=3))
    yield _like(
        "multiply_and_sum",
        ["ij,ij->", "ij,ij"],
        lambda a, b: (a * b).sum(),
        matrix,
        _count(2, 3, start=6),
    )
    yield _like("outer_product", ["i,j->ij", "i,j"], torch.outer, _count(3), _count(4, start=3))
    yield _like("batch_matmul", ["ijk,ikl->ijl"], torch.bmm, *_random([2, 3, 5], [2, 5, 4]))
    yield _like(
        "tensordot",
        ["pqrs,tuqvr->pstuv"],
        lambda a, b: torch.tensordot(a, b, dims=([1, 2], [2, 4])),
        *_random([2, 3, 5, 7], [11, 13, 3, 17, 5], decimals=1),
    )
    yield _like(
        "bilinear",
        ["ik,jkl,il->ij"],
        lambda a, weight, b: torch.bilinear(a, b, weight),
        *_random([2, 3], [5, 3, 7], [2, 7]),
    )
