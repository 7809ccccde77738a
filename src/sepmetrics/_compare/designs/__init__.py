"""Which rows may be permuted: pairs, groups, strata, and the blocks of a series."""
