"""Kernels that need index arrays and shifts.

A scatter adds to an input. Here that input is zero and bound, and the peers do not read it.
"""

from race.kernels.indexed import graphs, lookups, shifts, sparse

CASES = [
    sparse.spmv,
    sparse.spmm,
    sparse.sddmm,
    sparse.sparse_mttkrp,
    graphs.message_passing,
    graphs.equivariant_conv,
    graphs.element_residual,
    shifts.stencil_7,
    shifts.conv2d,
    lookups.mixture_of_experts,
    lookups.embedding_bag,
    shifts.cross_products,
]
