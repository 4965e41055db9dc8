"""Calls that other libraries compute."""
