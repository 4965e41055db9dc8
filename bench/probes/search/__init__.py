"""Probes of the order search, on networks."""
