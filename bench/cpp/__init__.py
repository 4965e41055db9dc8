"""Whole jobs in C++, by hand and with einloom, and their race."""
