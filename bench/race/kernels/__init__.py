"""Whole kernels, each beside what it must beat. A family is a module that lists them in `CASES`."""

FAMILIES = ("formulas", "indexed")
