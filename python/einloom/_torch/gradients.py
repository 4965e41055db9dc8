"""The gradients of a contraction of three or more operands, as one program."""

from functools import lru_cache

from einloom._engine import Program, program
from einloom._network import Labels
from einloom._torch.contraction import Contraction


@lru_cache(maxsize=256)
def gradient_program(contraction: Contraction, needs: tuple[bool, ...]) -> Program:
    """Takes the operands and then the result's gradient. It needs nothing of the forward pass."""
    factors = [_mention(f"x{index}", labels) for index, labels in enumerate(contraction.inputs)]
    if not contraction.output:
        # A scalar's gradient would take no cotangent, so that comes in as one more factor.
        factors.append("conj(upstream[])")
    whole = program(f"{_mention('r', contraction.output)} = {' * '.join(factors)}")
    return whole.gradient("r", [f"x{index}" for index, need in enumerate(needs) if need])


def _mention(name: str, labels: Labels) -> str:
    return f"{name}[{','.join(f'i{label}' for label in labels)}]"
