"""A fast einsum for NumPy arrays, with NumPy's interface."""

from einloom._axes import tensordot, transpose
from einloom._engine import Plan, einsum, isa, plan
from einloom._engine import __version__ as __version__
from einloom._path import einsum_path

__all__ = ["Plan", "einsum", "einsum_path", "isa", "plan", "tensordot", "transpose"]
