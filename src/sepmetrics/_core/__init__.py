"""Validation, samples, activations, threads and result types."""
