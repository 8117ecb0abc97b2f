"""A metric."""

from dataclasses import dataclass

from faultsift.metrics.base import METRICS, Case, Metric


@METRICS.register("span-precision")
@dataclass(frozen=True)
class SpanPrecision(Metric):
    """The share of the predicted spans that are true."""

    def terms(self, pool, labels):
        counts = pool.task.counts(pool.predicted, labels)
        return counts.hits, counts.hits + counts.extras

    def cases(self, pool, labels):
        said = self.terms(pool, pool.predicted)[0]
        return [Case(said, said, 0.9), Case(0, said, 0.1)]
