"""The public metrics."""
