"""Confidence intervals for the metrics."""
