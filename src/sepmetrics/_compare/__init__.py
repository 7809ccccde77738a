"""`compare`: two samples are read, given a design, tested and explained, in that order."""
