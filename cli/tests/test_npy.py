"""Files read as NumPy reads them, and those that cannot be are refused with a remedy."""

import io
import struct

import numpy as np
import pytest
from numpy.lib.format import write_array

CODES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
MATRIX = np.arange(6.0).reshape(2, 3)


def saved(array, version=None):
    file = io.BytesIO()
    write_array(file, np.asanyarray(array), version)
    return file.getvalue()


def with_header(header, data=None):
    text = header.encode() + b"\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text + (data or MATRIX.tobytes())


def archived(save):
    file = io.BytesIO()
    save(file, a=MATRIX)
    return file.getvalue()


def assert_reads_as_numpy(program, content):
    (program.folder / "a.npy").write_bytes(content)
    program.output("run", "...->...", "a.npy", "-o", "b.npy")
    expected = program.load("a")
    native = expected.astype(expected.dtype.newbyteorder("="))
    np.testing.assert_array_equal(program.load("b"), native, strict=True)


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("code", CODES)
def test_every_dtype_in_either_byte_and_memory_order(program, code, byte_order):
    values = np.arange(24).reshape(2, 3, 4) * (1 + 2j if code[0] == "c" else 5)
    for order in "CF":
        assert_reads_as_numpy(program, saved(values.astype(byte_order + code, order=order)))


FORMS = {
    "version 2": saved(MATRIX, (2, 0)),
    "version 3": saved(MATRIX, (3, 0)),
    "0-d": saved(2.5),
    "1-d": saved([1, 2, 3]),
    "empty": saved(np.zeros((2, 0, 3))),
    "rank 64": saved(MATRIX.reshape((2,) + (1,) * 62 + (3,))),
    "trailing bytes": saved(MATRIX) + saved([7]),
    "Python 2": with_header("{'descr': '<f8', 'fortran_order': False, 'shape': (2L, 3L), }"),
    "other keys first": with_header('{"shape":(2,3),"fortran_order":True,"descr":"=f8"}'),
    "unaligned data": with_header("{'descr': '<f8', 'fortran_order': False, 'shape': (6,)} "),
}


@pytest.mark.filterwarnings("ignore:Reading")
@pytest.mark.parametrize("form", FORMS)
def test_every_form(program, form):
    assert_reads_as_numpy(program, FORMS[form])


def shaped(shape):
    return with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}")


REFUSED = {
    "npz": (archived(np.savez), "unzip it"),
    "compressed npz": (archived(np.savez_compressed), "unzip it"),
    "objects": (saved(np.array([{}, 1], object)), "Python objects, not numbers; save"),
    "strings": (saved(["a", "b"]), "strings, not numbers; save"),
    "records": (saved(np.zeros(2, "f4,i4")), "save one field"),
    "dates": (saved(np.zeros(2, "M8[s]")), "dates"),
    "text": (b"1,2,3\n", "numpy.save"),
    "nothing": (b"", "empty"),
    "short data": (saved(MATRIX)[:-1], "needs 48 bytes, but has 47; copy or save it again"),
    "short header": (saved(MATRIX)[:40], "truncated"),
    "version 4": (saved(MATRIX).replace(b"Y\x01", b"Y\x04"), "version 4.0"),
    "negative size": (shaped((-1, 3)), "a size from 0"),
    "overflowing size": (shaped((2**62, 2**62)), "4611686018427387904"),
    "rank 65": (shaped((1,) * 65), "64"),
    "deep nesting": (shaped("(" * 30_000), "malformed"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(program, form):
    content, words = REFUSED[form]
    (program.folder / "a.npy").write_bytes(content)
    message = program.refusal("run", "...", "a.npy", "-o", "b.npy")
    assert message.startswith("einloom: a.npy: ")
    assert words in message
    assert not (program.folder / "b.npy").exists()


def test_a_pipe_is_read_too(program):
    piped = saved(MATRIX).decode("utf-8", "surrogateescape")
    assert program.output("run", "ij->", "/dev/stdin", input=piped) == "15\n"
