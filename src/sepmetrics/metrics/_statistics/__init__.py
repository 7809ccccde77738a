"""The statistics of the tests by one metric.

A statistic maps a (rows, resamples) matrix of labels or multipliers to a number for each column.
It treats the columns alike, and knows nothing of how they were drawn.
"""
