"""Hypothesis tests: each ranks a statistic among the draws of a null."""
