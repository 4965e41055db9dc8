"""The topics about values: dtypes, rounding, range and semirings."""
