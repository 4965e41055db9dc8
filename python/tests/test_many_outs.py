"""A program's outs may be cut from one array in any way that keeps them apart."""

import numpy as np
import pytest

import einloom

COUNT = 60


def fields(count):
    table = np.zeros(4, [(f"f{k}", "f8") for k in range(count)])
    return [table[name] for name in table.dtype.names]


CUTS = {
    "columns": lambda n: list(np.zeros((4, n)).T),
    "reversed columns": lambda n: list(np.zeros((4, n))[::-1, ::-1].T),
    "blocks of columns": lambda n: np.split(np.zeros((4, 2 * n)), n, axis=1),
    "strided rows": lambda n: [table[k::n] for table in [np.zeros((3 * n, 2))] for k in range(n)],
    "fields": fields,
    "tiles": lambda n: [
        tile for band in np.split(np.zeros((4, n)), 2) for tile in np.split(band, n // 2, axis=1)
    ],
    "fibres": lambda n: [
        x for plane in np.zeros((2, n // 2, 3, 2)).transpose(3, 1, 0, 2) for x in plane
    ],
    "columns with their own steps": lambda n: [
        column[:: 2 + k % 5] for k, column in enumerate(np.zeros((12, n)).T)
    ],
    "columns beside rows": lambda n: [
        x for table in [np.zeros((n // 2, n // 2 + 2))] for x in (*table.T[2:], *table[:, :2])
    ],
}


def fill(outs):
    """Writes its own number to each."""
    labels = [",".join("ijk"[: out.ndim]) for out in outs]
    names = [f"x{'_'.join(map(str, out.shape))}" for out in outs]
    text = "".join(
        f"r{k}[{labels[k]}] = {k} * {name}[{labels[k]}];" for k, name in enumerate(names)
    )
    ones = {name: np.ones(out.shape) for name, out in zip(names, outs, strict=True)}
    einloom.program(text)(ones, out={f"r{k}": out for k, out in enumerate(outs)})


@pytest.mark.parametrize("cut", CUTS)
def test_outs_that_lie_apart(cut):
    outs = CUTS[cut](COUNT)
    fill(outs)
    assert all((out == k).all() for k, out in enumerate(outs))


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("place", [0, 31, COUNT - 1])
def test_one_shared_element_is_found(cut, place):
    outs = CUTS[cut](COUNT)
    corner = outs[place][(slice(-1, None),) * outs[place].ndim]
    with pytest.raises(ValueError, match=f"'r{place}' and 'r{COUNT}' overlap"):
        fill([*outs, corner])


def test_no_overlap_of_random_views_is_missed():
    random = np.random.default_rng(0)
    accepted = 0
    for _ in range(400):
        table = np.zeros((12, 30))
        outs = []
        for _ in range(random.integers(2, 10)):
            rows, columns = (
                slice(random.integers(size), None, random.choice([1, 2, 3, -1, -4]))
                for size in table.shape
            )
            outs.append(table[rows, columns][: random.integers(1, 6), : random.integers(1, 3)])
        try:
            fill(outs)
        except ValueError as error:
            assert "overlap" in str(error) and not table.any()
            continue
        accepted += 1
        assert all((out == k).all() for k, out in enumerate(outs))
    assert 100 < accepted < 400
