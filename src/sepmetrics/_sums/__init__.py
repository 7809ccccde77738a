"""The tuned loops that sum the formulas over rows."""
