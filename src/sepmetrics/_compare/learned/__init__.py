"""Features that are chosen with the labels, and pay for that choice in their p-values."""
