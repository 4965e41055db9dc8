"""An einsum with one scipy.sparse operand, as a program with index arrays.

Nothing here imports SciPy: only a program that has done so can get here.
"""
