"""Experiments on a pair that the user gives."""
