import pytest

from faultsift.studies.findings import SHARE, UNLIMITED, Findings, Measurement

FINDINGS = Findings(
    Measurement("apfd", value, subject, seed, setting=setting)
    for value, subject, seed, setting in [
        (0.5, "a", 0, "k=4,failure-rate=0.01"),
        (0.7, "a", 0, "k=4,failure-rate=0.01"),
        (0.9, "a", 1, "k=4,failure-rate=0.01"),
        (0.2, "b", 0, "k=20,rates=fixed"),
        (None, "c", 0, ""),
    ]
)


def test_repeats_are_averaged_within_a_seed_and_the_interval_is_over_seeds():
    cell = FINDINGS.cell("apfd", UNLIMITED, subject="a")
    assert (cell.value, cell.high) == pytest.approx((0.75, 0.75 + 12.7062 * 0.15), abs=1e-4)


def test_no_interval_runs_past_the_limits_of_its_measure():
    cell = FINDINGS.cell("apfd", SHARE, subject="a")
    assert (cell.low, cell.value, cell.high) == pytest.approx((0, 0.75, 1))


def test_the_parts_of_a_setting_are_fields():
    assert FINDINGS.values("apfd", k=4, failure_rate=0.01) == [0.5, 0.7, 0.9]
    assert list(FINDINGS.by("rates")) == [None, "fixed"]


def test_what_is_undefined_or_absent_is_left_out():
    assert FINDINGS.each("subject", "apfd") == pytest.approx({"a": 0.75, "b": 0.2})
    assert (
        FINDINGS.cell("apfd", SHARE, subject="c").status == FINDINGS.cell("rauc", SHARE).status == "undefined"
    )
