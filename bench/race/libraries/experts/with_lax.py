"""The kernel's own primitive of XLA, through jax.lax."""

from race.libraries import Call, KernelJob, with_jax

VERSION = f"in JAX {with_jax.VERSION}"


def prepare_kernel(job: KernelJob) -> Call:
    return job.by_expert("lax")
