"""Models in order of their distance from real rows."""
