"""Programs on tensors: the interface."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias, final

import numpy as np
import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from einloom import _engine
from einloom._results import results_type
from einloom._torch.dispatch import check_dense
from einloom._torch.memory import DTYPES, bind_program, bound_tensors, explain_program
from einloom._torch.program_autograd import ForwardPass

if TYPE_CHECKING:
    from einloom._results import Results

_Input: TypeAlias = Tensor | complex
_Described: TypeAlias = _Input | tuple[int, ...]
_NUMBERS = (bool, int, float, complex)


def program(
    text: str | bytes,
    outputs: str | Iterable[str] | None = None,
    dtype: torch.dtype | None = None,
    optimize: str | bool | None = "auto",
    memory_limit: float | None = None,
    *,
    semiring: str = "sum_product",
    search_seconds: float | None = None,
    sizes: Mapping[str, SupportsIndex] | None = None,
) -> "TensorProgram":
    """Read statements as `einloom.program` does, to be run on CPU tensors with autograd."""
    if dtype is not None and not any(dtype is known for known in DTYPES):
        raise TypeError(f"dtype must be one of PyTorch's that einloom has, not {dtype!r}")
    options: dict[str, Any] = {
        "optimize": optimize,
        "memory_limit": memory_limit,
        "semiring": semiring,
        "search_seconds": search_seconds,
    }
    read = _engine.program(text, outputs, sizes=sizes, **options)
    # The backward passes read the text later, when the caller's mapping may have changed.
    given = {} if sizes is None else dict(sizes)
    options["sizes"] = {label: operator.index(size) for label, size in given.items()}
    text = text.decode() if isinstance(text, bytes) else text
    return TensorProgram(ForwardPass(text, read.outputs, dtype, options, read))


@final
class TensorProgram:
    """Statements planned as one, made by `einloom.torch.program`. Threads may share it."""

    def __init__(self, forward: ForwardPass) -> None:
        self._forward = forward

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names that a call needs, in the order they are first read."""
        return self._forward.inputs

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of what a call returns."""
        return self._forward.outputs

    def __call__(
        self, named: Mapping[str, _Input] | None = None, /, **inputs: _Input
    ) -> "Results[Tensor]":
        """Run on inputs given by name, and return a named tuple in the order of `outputs`."""
        run = torch.compiler.disable(self._run) if is_dynamo_compiling() else self._run
        results: Results[Tensor] = run(named, inputs)
        return results

    def bind(
        self, named: Mapping[str, _Input] | None = None, /, **constants: _Input
    ) -> "TensorProgram":
        """A program in which these inputs are constants. It keeps copies of them."""
        given = _merged(named, constants)
        tensors = {name: _tensor_of(name, value) for name, value in given.items()}
        for name, tensor in tensors.items():
            if tensor.requires_grad and torch.is_grad_enabled():
                raise ValueError(
                    f"'{name}' needs a gradient, but a bound tensor gets none: "
                    f"pass it at each call, or bind {name}.detach()"
                )
        tensors = {name: tensor.resolve_neg() for name, tensor in tensors.items()}
        bound = bind_program(self._forward.program, tensors, _numbers_in(given))
        return TensorProgram(self._forward.with_constants_of(bound))

    def explain(
        self, named: Mapping[str, _Described] | None = None, /, **inputs: _Described
    ) -> str:
        """The forward pass in words, for inputs given as tensors or as shapes in tuples."""
        given = _merged(named, inputs)
        _check_names(given, self.inputs)
        described = [
            given[name] if isinstance(given[name], tuple) else _tensor_of(name, given[name])
            for name in self.inputs
        ]
        return explain_program(self._forward.program, described, _numbers_in(given))

    def __repr__(self) -> str:
        return repr(self._forward.program).replace("Program", "torch.TensorProgram", 1)

    def __deepcopy__(self, _memo: object) -> "TensorProgram":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        own = self._forward
        state = own.text, own.outputs, own.dtype, own.options, bound_tensors(own.program)
        return restore_tensor_program, (2, *state)

    def _run(self, named: Mapping[str, _Input] | None, keywords: dict[str, _Input]) -> Any:
        given = _merged(named, keywords)
        _check_names(given, self.inputs)
        tensors = [_tensor_of(name, given[name]) for name in self.inputs]
        return results_type(self.outputs)._make(self._forward.run(tensors, _numbers_in(given)))


def restore_tensor_program(version: int, *state: Any) -> TensorProgram:
    """Pickles name this function, so it cannot move. Version 2 added `sizes` to the options."""
    if version not in (1, 2):
        raise ValueError(
            f"the program was pickled in version {version}; this einloom reads 1 and 2"
        )
    text, outputs, dtype, options, constants = state
    return program(text, outputs, dtype, **options).bind(constants)


def _merged(named: Mapping[str, Any] | None, keywords: dict[str, Any]) -> dict[str, Any]:
    if named is None:
        return keywords
    if not hasattr(named, "keys"):
        raise TypeError(
            f"a program's inputs must be given by name, not as {type(named).__name__}; "
            "write name=tensor for each"
        )
    for name in keywords:
        if name in named:
            raise TypeError(f"'{name}' is given twice")
    return {**named, **keywords}


def _check_names(given: Mapping[str, Any], inputs: Sequence[str]) -> None:
    for name in inputs:
        if name not in given:
            raise ValueError(f"the input '{name}' is missing; give each of {list(inputs)} by name")
    if len(given) > len(inputs):
        extra = next(name for name in given if name not in inputs)
        raise ValueError(f"the program has no input {extra!r}; it has {list(inputs)}")


def _numbers_in(given: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple([name for name, value in given.items() if type(value) in _NUMBERS])


def _tensor_of(name: str, value: Any) -> Tensor:
    if type(value) not in _NUMBERS:
        check_dense(f"the input '{name}'", value, "or write the formula in PyTorch")
        return value
    array = np.array(value)
    if array.dtype == object:
        raise TypeError(f"the input '{name}' is an integer past 64 bits; give it as a float")
    return torch.from_numpy(array)
