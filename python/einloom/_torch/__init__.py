"""The parts of `einloom.torch`."""
