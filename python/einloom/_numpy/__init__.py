"""NumPy's other functions, and its forms of a call."""
