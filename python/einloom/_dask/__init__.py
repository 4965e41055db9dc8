"""The parts of `einloom.dask`."""
