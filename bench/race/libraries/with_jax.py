"""jax.numpy.einsum, compiled. Its results are always row-major."""

from functools import partial
from importlib import import_module

from race.libraries import Call, Job

jax = import_module("jax")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")
VERSION = jax.__version__


def prepare(job: Job) -> Call:
    # JAX has no zero strides, so it gets broadcast axes with extent 1.
    operands = jax.block_until_ready(jax.device_put(job.operands))
    einsum = partial(jax.numpy.einsum, job.case.equation, optimize=list(job.path))
    compiled = jax.jit(einsum).lower(*operands).compile()
    return lambda: compiled(*operands).block_until_ready()
