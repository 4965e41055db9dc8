"""One module for each case file; its docstring and `cases()` become that file."""
