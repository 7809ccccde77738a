"""Maximising an objective over directions."""
