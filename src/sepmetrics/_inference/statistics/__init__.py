"""Maps from a (rows, resamples) matrix of labels or multipliers to a number for each column.

A statistic treats the columns alike, and knows nothing of how they were drawn.
"""
