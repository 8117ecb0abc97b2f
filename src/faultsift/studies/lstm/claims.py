"""The paper's claims and our further questions, judged by our figures."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from statistics import fmean

from faultsift.reporting.cells import show
from faultsift.reporting.claims import joined, judge, span, tally
from faultsift.reporting.section import Cell, Claim
from faultsift.studies.coverage_value import answer, suites
from faultsift.studies.findings import Findings
from faultsift.studies.lstm import paper
from faultsift.studies.lstm.params import Case
from faultsift.studies.lstm.searches import gain_over, guided_gains, main_search

Tested = Sequence[tuple[Case, Findings]]

_NEAR = 0.005
_PAIRS = "pairs of subject and criterion"


def claims(subjects: Tested) -> Iterator[Claim]:
    """Judged as the paper would: with its random search, its criteria, and no intervals."""
    yield _accuracy(next((found for case, found in subjects if case.paper), None))
    smaller = _is_smaller(subjects)
    yield judge(
        "Mutation finds adversarial inputs inside the oracle's radius.",
        f"{paper.LOG['adversarial_rate']:.1%} of MNIST tests in the authors' log, under their own oracle",
        _rates(subjects),
        [count > 0 for subject in subjects for count in main_search(*subject).values("adversarial")],
        tolerance="A search finds at least one.",
        smaller=smaller,
    )
    above = [(gain.value or 0) > 0 for gain in _coverage_gains(subjects, "seeds alone")]
    yield judge(
        "Mutating seeds raises cell, gate and sequence coverage.",
        "plots of coverage against tests, with no control",
        f"above the seeds alone in {tally(above)} {_PAIRS}",
        above,
        tolerance="For a subject and a criterion, the tests cover more than their seeds, on average.",
        smaller=smaller,
    )
    sizes = {
        case.title: (found.mean("minimal_tests") or 0, main_search(case, found).mean("tests") or 0)
        for case, found in subjects
    }
    yield judge(
        "A minimal suite keeps the coverage.",
        "offered as an option, with no figure",
        ", ".join(f"{title} {kept:,.0f} of {made:,.0f} tests" for title, (kept, made) in sizes.items()),
        [bool(same) for _, found in subjects for same in found.values("minimal_keeps_coverage")],
        tolerance="A model's minimal suite has exactly its whole suite's coverage on every criterion.",
    )


def questions(subjects: Tested) -> Iterator[Claim]:
    ask, guided = partial(judge, smaller=_is_smaller(subjects)), _guided_gains(subjects)
    ends = span([100 * (gain.value or 0) for gain in guided], "+.1f")
    yield ask(
        "On the same seeds and budget, a coverage-guided search covers more than random mutation.",
        "This is a later article's claim. The paper's own search ignores coverage on purpose.",
        f"{_more_and_less(guided)} comparisons; the gain is {ends} points",
        map(_above_zero, guided),
        tolerance="In a comparison, the 95 % interval of the gain in mean coverage lies above 0.",
    )
    fooled = {
        case.title: gain_over(control, case, found, "adversarial_rate")
        for case, found in subjects
        for control in found.by("control")
        if control and found.values("adversarial_rate", control=control)
    }
    yield ask(
        "The paper's mutators find more adversarial inputs than random changes of the same size.",
        "no such control",
        "; ".join(f"{name}: {show(gain, '+.1%')}" for name, gain in fooled.items()),
        map(_above_zero, fooled.values()),
        tolerance="For a subject, the 95 % interval of the gain in the adversarial share lies above 0.",
    )
    gains = _coverage_gains(subjects, "unmutated inputs")
    yield ask(
        "Mutants cover more than as many unmutated inputs.",
        "no such control",
        f"{_more_and_less(gains)} {_PAIRS}",
        map(_above_zero, gains),
        tolerance="For a subject and a criterion, the 95 % interval of the gain lies above 0.",
    )
    more = [answer(suites(f).where(method=name), "faults") for _, f in subjects for name in paper.CRITERIA]
    yield ask(
        "Test inputs that are chosen for coverage hold more faults than random ones.",
        "offers coverage as a statistic of robustness, and does not test that",
        f"more in {more.count('more')} and fewer in {more.count('fewer')} of {len(more)} {_PAIRS}",
        [each == "more" for each in more],
        tolerance="For a subject and a criterion, the 95 % interval of the extra faults lies above 0.",
    )


def finding(subjects: Tested) -> str:
    fresh, guided = _coverage_gains(subjects, "unmutated inputs"), _guided_gains(subjects)
    return (
        f"Small changes to an input, called mutants, changed the model's answer in {_rates(subjects)}. The "
        "mutants covered clearly more of the LSTM's behaviour than as many ordinary inputs in "
        f"{tally(map(_above_zero, fresh))} comparisons. A search guided by coverage clearly beat random "
        f"mutation in {tally(map(_above_zero, guided))}."
    )


def _is_smaller(subjects: Tested) -> bool:
    return any(2 * (main_search(*subject).mean("tests") or 0) < paper.TESTS for subject in subjects)


def _accuracy(found: Findings | None) -> Claim:
    ours, tests = "no subject is trained on all of MNIST", []
    if found is not None:
        tests, train = (found.values("accuracy", pool=split) for split in ("test", "train"))
        ours = f"{fmean(tests):.2%} on the test split, {fmean(train):.2%} on a sample of the training split"
    return judge(
        "Two LSTM layers classify MNIST rows well.",
        f"{paper.TEST_ACCURACY:.1%} on the test split, {paper.TRAIN_ACCURACY:.1%} in training",
        ours,
        [test >= paper.TEST_ACCURACY - _NEAR for test in tests],
        tolerance=f"A model's test accuracy is at most {100 * _NEAR:g} points below the paper's.",
    )


def _rates(subjects: Tested) -> str:
    rates = {case.title: main_search(case, found).mean("adversarial_rate") or 0 for case, found in subjects}
    return joined(f"{rate:.1%} of tests on {title}" for title, rate in rates.items())


def _coverage_gains(subjects: Tested, control: str) -> list[Cell]:
    """The suites' gain over `control`, for each subject and each of the paper's criteria."""
    return [gain_over(control, *each, f"coverage_{name}") for each in subjects for name in paper.CRITERIA]


def _guided_gains(subjects: Tested) -> list[Cell]:
    return [gain for _, found in subjects for gain in guided_gains(found).values()]


def _more_and_less(gains: Collection[Cell]) -> str:
    more, less = sum(map(_above_zero, gains)), sum((gain.high or 0) < 0 for gain in gains)
    return f"clearly more in {more} and clearly less in {less} of {len(gains)}"


def _above_zero(gain: Cell) -> bool:
    return (gain.low or 0) > 0
