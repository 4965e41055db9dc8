"""Measurements that the race cannot make: call overhead, planning and order search."""
