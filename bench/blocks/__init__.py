"""Block-sparse contractions, raced against TeNPy and symmray."""
