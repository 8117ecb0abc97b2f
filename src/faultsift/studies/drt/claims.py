"""The paper's claims, judged as it judges them, and our further questions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.reporting.cells import show
from faultsift.reporting.claims import judge, tally
from faultsift.reporting.section import Cell, Claim
from faultsift.studies.drt.design import METHODS, ON_SUBSET, RATES, SWEPT
from faultsift.studies.drt.paper import REPORTED, SWEPT_KS
from faultsift.studies.findings import SCORE, SHARE_GAINED, Findings, paired_test, related_interval

_Outcome = tuple[str, Iterable[bool]]
"""What we found, in words, and whether each case bears a claim out."""

_PRIORITISED, _RANDOM = ("drt-p", "d-drt-p"), ("drt-r", "d-drt-r")
_STATIC = ("gini", "entropy", "gini-entropy")
_STEADY = 0.01
"""A change in APFD or APFD* below this counts as none."""
_SLIGHT = 0.002
"""A win by less than this is pointed out."""

_HIGHER, _NO_LOWER = (f"a subject's APFD* is {how}, at four decimals" for how in ("higher", "no lower"))
_PEAKED = "a curve's best k is neither its first nor its last"

_DECIMALS = 4
"""Those of the paper's table. They decide what is a tie, in ours too."""


@dataclass(frozen=True)
class Scores:
    """Each method's mean APFD* on some subjects, and the data set behind each subject.

    Comparisons are paired. A subject's seeds are averaged, and the subjects of one data set are related.
    """

    by_method: dict[str, Floats]
    sources: list[str]

    @classmethod
    def measured(cls, findings: Findings, sources: Mapping[str, str]) -> "Scores":
        subjects = findings.where(measure=SCORE).by("subject")
        rows = [[found.mean(SCORE, method=method) for method in METHODS] for found in subjects.values()]
        return cls._of(np.array(rows), [sources[name] for name in subjects])

    @classmethod
    def printed(cls) -> "Scores":
        """The paper's Table 2."""
        rows = [row.apfd_normalized for row in REPORTED.values()]
        return cls._of(np.array(rows), [name.split()[0] for name in REPORTED])

    @classmethod
    def _of(cls, rows: Floats, sources: list[str]) -> "Scores":
        return cls(dict(zip(METHODS, rows.round(_DECIMALS).T, strict=True)), sources)

    def lead(self, first: Sequence[str], second: Sequence[str] = ("gini",)) -> Floats:
        """How far the worst of `first` is ahead of the best of `second`, on each subject."""
        worst = np.min([self.by_method[method] for method in first], axis=0)
        return (worst - np.max([self.by_method[method] for method in second], axis=0)).round(_DECIMALS)

    def gain(self, method: str) -> Cell:
        """The mean lead over Gini, with its 95 % interval across data sets."""
        return related_interval(self.lead([method]), self.sources, SHARE_GAINED)

    def p(self, method: str) -> float | None:
        return paired_test(self.lead([method]), self.sources)


def claims(findings: Findings, scores: Scores) -> Iterator[Claim]:
    yield from _on_effectiveness(scores)
    yield from _on_k(findings.where(measure=SWEPT))
    yield from _on_subsets(findings.where(measure=ON_SUBSET))


def questions(findings: Findings, scores: Scores) -> Iterator[Claim]:
    if (gain := scores.gain("d-drt-p")).low is not None:
        yield judge(
            "D-DRT-P's gain over Gini is more than chance.",
            "no test",
            f"{show(gain, '+.4f')}; the paper's Table 2 gives "
            f"{show(Scores.printed().gain('d-drt-p'), '+.4f')}",
            [gain.low > 0],
            tolerance="the 95 % interval across data sets lies above 0",
        )
    swept = findings.where(measure=SWEPT)
    if (ks := [*swept.by("k")]) and ks[0] < SWEPT_KS[0]:
        claim = f"With k from {ks[0]}, effectiveness first rises and then falls."
        yield judge(claim, f"its k starts at {SWEPT_KS[0]}", *_peaks(swept, ks), tolerance=_PEAKED)


def finding(scores: Scores) -> str:
    printed = Scores.printed().lead(["d-drt-p"])
    wins = printed[printed > 0]
    slight = wins[wins < _SLIGHT]
    return (
        "The paper's method, D-DRT-P, found faults sooner than Gini on "
        f"{tally(scores.lead(['d-drt-p']) > 0)} subjects. In the paper it wins on {tally(printed > 0)}. But "
        f"{len(slight)} of those wins are by {slight.max():.4f} or less in APFD*."
    )


def box(sampled: Findings) -> tuple[float, float]:
    """The median and the interquartile range of APFD. Each training seed has a box, and they are averaged."""
    quartiles = [np.percentile(seed.values(ON_SUBSET), [25, 50, 75]) for seed in sampled.by("seed").values()]
    low, median, high = np.mean(quartiles, axis=0)
    return median, high - low


def _on_effectiveness(scores: Scores) -> Iterator[Claim]:
    def leads(
        first: Sequence[str], second: Sequence[str], say: Callable[[Floats], str]
    ) -> tuple[str, str, Floats]:
        """How far the worst of `first` leads the best of `second`: in the paper, here, and by subject."""
        ours = scores.lead(first, second)
        return say(Scores.printed().lead(first, second)), say(ours), ours

    def better(by: Floats) -> str:
        return f"better on {tally(by > 0)}; median {np.median(by):+.4f}"

    theirs, ours, lead = leads(["d-drt-p"], ["gini"], better)
    claim = "D-DRT-P finds faults sooner than Gini on most subjects."
    yield judge(claim, theirs, ours, lead > 0, tolerance=_HIGHER, most=True)

    theirs, ours, lead = leads(_PRIORITISED, _STATIC, lambda by: f"true of {tally(by >= 0)}")
    claim = "DRT-P and D-DRT-P are never worse than Gini, entropy or their blend."
    yield judge(claim, theirs, ours, lead >= 0, tolerance=_NO_LOWER)

    theirs, ours, lead = leads(_PRIORITISED, _RANDOM, better)
    claim = "Taking a cluster's top input beats taking a random one."
    yield judge(claim, theirs, ours, lead > 0, tolerance=_HIGHER)

    theirs, ours, lead = leads(["gini"], _STATIC, lambda by: f"best or tied on {tally(by >= 0)}")
    claim = "Gini is the best static score on most subjects."
    yield judge(claim, theirs, ours, lead >= 0, tolerance=_NO_LOWER, most=True)


def _on_k(swept: Findings) -> Iterator[Claim]:
    ks = [k for k in swept.by("k") if k in SWEPT_KS]
    paper = f"its Figure 3, for k from {SWEPT_KS[0]} to {SWEPT_KS[-1]}"
    yield judge("Effectiveness first rises with k, then falls.", paper, *_peaks(swept, ks), tolerance=_PEAKED)
    yield judge(
        "With fixed ε and δ effectiveness drops at large k; divided by k, it does not.",
        paper,
        *_drops(swept, ks),
        tolerance=f"from the best k to the last, APFD* drops by {_STEADY} or more only with fixed rates",
    )


def _curves(swept: Findings, ks: Sequence[int]) -> Floats:
    """Mean APFD*, as rates × pairs of a subject and a method × `ks`."""
    pairs = swept.by("subject", "method").values()
    return np.array([[[pair.mean(SWEPT, k=k, rates=rates) for k in ks] for pair in pairs] for rates in RATES])


def _peaks(swept: Findings, ks: Sequence[int]) -> _Outcome:
    if len(ks) < 3:
        return "", []
    peaked = ~np.isin(_curves(swept, ks).argmax(axis=-1), [0, len(ks) - 1])
    ours = f"true of {tally(peaked[0])} curves with fixed rates, and of {tally(peaked[1])} with divided ones"
    return ours, peaked.ravel()


def _drops(swept: Findings, ks: Sequence[int]) -> _Outcome:
    if len(ks) < 2:
        return "", []
    curves = _curves(swept, ks)
    fixed, divided = curves.max(axis=-1) - curves[..., -1]
    cases = (fixed >= _STEADY) & (divided < _STEADY)
    ours = (
        f"true of {tally(cases)} pairs of curves; the mean drop is {fixed.mean():.4f} with fixed rates and "
        f"{divided.mean():.4f} with divided ones"
    )
    return ours, cases


def _on_subsets(sampled: Findings) -> Iterator[Claim]:
    yield judge(
        "Smaller test sets leave the median APFD as it is, and widen its spread.",
        "its Figure 4",
        *_by_size(sampled),
        tolerance=f"a method's median moves under {_STEADY}, and its interquartile range is wider on the "
        "smallest sets than on the largest",
    )
    yield judge(
        "The prioritised variants vary more than Gini, and less than the random variants.",
        "its Figure 4",
        *_by_variant(sampled),
        tolerance="the interquartile ranges are in that order, for a subject and a size",
    )


def _by_size(sampled: Findings) -> _Outcome:
    pairs = sampled.by("subject", "method").values()
    boxes = [np.transpose([box(each) for each in pair.by("size").values()]) for pair in pairs]
    if not (boxes := [each for each in boxes if each.shape[1] > 1]):
        return "", []
    steady = np.array([np.ptp(medians) < _STEADY for medians, _ in boxes])
    wider = np.array([spreads[0] > spreads[-1] for _, spreads in boxes])
    ours = f"the median stays in {tally(steady)} cases, and the spread widens in {tally(wider)}"
    return ours, steady & wider


def _by_variant(sampled: Findings) -> _Outcome:
    if not (sets := sampled.by("subject", "size").values()):
        return "", []
    gini, prioritised, random = (
        np.array([np.mean([box(each.where(method=method))[1] for method in group]) for each in sets])
        for group in (["gini"], _PRIORITISED, _RANDOM)
    )
    between = (gini < prioritised) & (prioritised < random)
    ours = (
        f"true in {tally(between)} cases; the mean interquartile range is {gini.mean():.4f} for Gini, "
        f"{prioritised.mean():.4f} prioritised and {random.mean():.4f} random"
    )
    return ours, between
