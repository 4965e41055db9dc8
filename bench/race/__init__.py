"""Races einloom against other einsum libraries. docs/benchmarking.md is the manual."""
