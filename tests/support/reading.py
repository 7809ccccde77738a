"""Two samples as `compare` reads them."""

from sepmetrics._compare.reading.samples import read_samples
from sepmetrics._compare.reading.table import as_pooled_table
from sepmetrics._resampling.designs import Design


def table_of(x, y, **options):
    return as_pooled_table(read_samples(x, y), **options)


def design_of(x, y, **options):
    samples = read_samples(x, y, **options)
    return Design(*samples.sizes, samples.groups, samples.paired)
