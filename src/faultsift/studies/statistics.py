"""Means and paired tests of figures that come in related groups, such as the pools of one data set.

Each group counts once, by its mean, so adding seeds or pools of the same data narrows nothing falsely.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean

from faultsift.reporting.section import Cell
from faultsift.studies.findings import Limits, mean_interval


def group_means(values: Iterable[float], groups: Iterable[Hashable]) -> list[float]:
    members = defaultdict(list)
    for value, group in zip(values, groups, strict=True):
        members[group].append(value)
    return [fmean(each) for each in members.values()]


def related_interval(values: Iterable[float], groups: Iterable[Hashable], limits: Limits) -> Cell:
    """The mean of the groups' means, with Student's 95 % interval where there are at least two groups."""
    return mean_interval(group_means(values, groups), limits)


def across_data_sets(values: Iterable[float], sources: Sequence[str], limits: Limits) -> Cell:
    """`related_interval`, but the mean alone for two data sets, which give one of ±13 standard errors."""
    mean = related_interval(values, sources, limits)
    return Cell(value=mean.value) if len(set(sources)) == 2 else mean


def paired_test(differences: Iterable[float], groups: Iterable[Hashable]) -> float | None:
    """The two-sided p of the t-test that goes with `related_interval`. None unless the groups differ."""
    from scipy.stats import ttest_1samp

    means = group_means(differences, groups)
    return float(ttest_1samp(means, 0).pvalue) if len(set(means)) > 1 else None
