import numpy as np
import pytest
from scipy import stats

from faultsift.studies.findings import UNLIMITED, across_data_sets, paired_test, related_interval


def test_each_group_counts_once():
    values, groups = [0, 2, 1, 1, 2, 6], "aaaabc"
    cell = related_interval(values, groups, UNLIMITED)
    assert (cell.low, cell.high) == pytest.approx(stats.t.interval(0.95, 2, 3, stats.sem([1, 2, 6])))
    assert paired_test(values, groups) == pytest.approx(stats.ttest_rel([1, 2, 6], [0, 0, 0]).pvalue)


def test_one_group_gives_no_interval_and_no_test():
    assert related_interval([1, 3], "aa", UNLIMITED).low is None and paired_test([1, 3], "aa") is None


def test_two_data_sets_give_a_mean_alone_and_three_an_interval():
    two = across_data_sets([1, 3, 6], "aab", UNLIMITED)
    assert (two.value, two.low) == (4, None)
    assert across_data_sets([1, 3, 6], "abc", UNLIMITED) == related_interval([1, 3, 6], "abc", UNLIMITED)


def test_the_interval_holds_where_one_that_ignores_the_groups_does_not():
    rng, groups = np.random.default_rng(0), np.arange(30) // 6
    samples = [rng.normal(size=5)[groups] + rng.normal(0, 0.2, 30) for _ in range(400)]

    def held(groups):
        return np.mean(
            [(cell := related_interval(each, groups, UNLIMITED)).low <= 0 <= cell.high for each in samples]
        )

    assert 0.92 <= held(groups) <= 0.98 and held(range(30)) < 0.7
