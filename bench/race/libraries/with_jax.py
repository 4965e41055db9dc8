"""jax.numpy.einsum, compiled. Its results are always row-major."""

from functools import partial
from importlib import import_module
from typing import Any

from race.cases.case import Case
from race.cases.operands import operands_from
from race.cases.steps import peers_path
from race.cases.term_by_term import Einsum, term_by_term
from race.libraries import Call, Job, KernelJob, ProgramJob

jax = import_module("jax")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")
VERSION = jax.__version__


def prepare(job: Job) -> Call:
    case = job.case

    # JAX has no strides, so it gets broadcast axes with extent 1, and compiles the views in.
    def einsum(*stored: Any) -> Any:
        return jax.numpy.einsum(
            case.equation,
            *operands_from(case, stored),
            optimize=list(job.path),
            preferred_element_type=case.asked_dtype,
        )

    arrays = jax.block_until_ready(jax.device_put(job.stored))
    compiled = jax.jit(einsum).lower(*arrays).compile()
    return lambda: compiled(*arrays).block_until_ready()


def prepare_program(job: ProgramJob) -> Call:
    def einsum_for(term: Case) -> Einsum:
        return partial(jax.numpy.einsum, term.equation, optimize=list(peers_path(term)))

    arrays = jax.block_until_ready(jax.device_put(job.inputs))
    compiled = jax.jit(term_by_term(job.case, einsum_for)).lower(arrays).compile()
    return lambda: jax.block_until_ready(compiled(arrays))


def prepare_kernel(job: KernelJob) -> Call:
    arrays = jax.block_until_ready(jax.device_put(job.inputs))
    compiled = jax.jit(partial(job.case.recipe.plain, jax.numpy)).lower(**arrays).compile()
    return lambda: jax.block_until_ready(compiled(**arrays))
