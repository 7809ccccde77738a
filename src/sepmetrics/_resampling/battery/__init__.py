"""Families of features, summed against resamples and combined into one test."""
