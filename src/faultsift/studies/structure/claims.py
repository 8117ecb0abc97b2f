"""The paper's claims and our further questions. Subjects come in order, from the simplest to the largest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from faultsift.generation.joint.settings import JointSettings, Objective
from faultsift.reporting.claims import judge, tally
from faultsift.reporting.section import Claim
from faultsift.studies.findings import Findings
from faultsift.studies.structure import paper
from faultsift.studies.structure.params import (
    GROWTH,
    LAYERS,
    MULTI,
    SINGLE,
    STARTS,
    TEST,
    TOTAL,
    TREES,
    GenerationParams,
)

_RIVALS = ("kmnc", "nbc", "snac")
_NEAR = 0.02


class _Suite(NamedTuple):
    """One way of generating tests."""

    mode: str
    method: str

    def mean(self, findings: Findings, measure: str) -> float:
        """Over the subjects, as the paper gives its figures."""
        return findings.overall(measure, pool=self.mode, method=self.method) or 0

    def beside_starts(self, findings: Findings, measure: str) -> str:
        ours, start = (each.mean(findings, measure) for each in (self, self.starts))
        return f"{ours:.1%} ({self.method}, {self.mode}), from {start:.1%} in the starting images"

    @property
    def starts(self) -> "_Suite":
        return self._replace(method=STARTS)


def claims(findings: Findings, generation: GenerationParams) -> list[Claim]:
    """Generated tests are judged by the paper's objective at its best, since the paper reports its best."""
    smaller, suites = is_smaller(findings, generation), _suites(findings, generation, "flip")
    judged = "The mean at our best setting of flip"
    return [
        *_trees(findings, smaller),
        *_training_set(findings, smaller),
        _attacks(findings, smaller),
        *_generation(findings, suites, "Generated tests", judged, smaller),
    ]


def questions(findings: Findings, generation: GenerationParams) -> list[Claim]:
    """Our own objective is judged at its first setting alone."""
    theirs, ours = _suites(findings, generation, "flip"), _suites(findings, generation, "count")[:1]
    attack, noise = (_gains(findings, "mlnc", version) for version in ("attack", "noise"))
    smaller = is_smaller(findings, generation)
    return [
        _beats_starts(findings, theirs, "the paper's objective", smaller),
        _beats_starts(findings, ours, "our objective", smaller),
        *_generation(findings, ours, "With our objective, generated tests", "The mean", smaller),
        judge(
            "Attacks raise MLNC more than noise of the same size.",
            "",
            f"{_slashed(attack, '+.1f')} points against {_slashed(noise, '+.1f')}",
            [a > b for a, b in zip(attack, noise, strict=True)],
            tolerance="A subject's mean gain is larger with the attacks.",
            smaller=smaller,
        ),
    ]


def finding(findings: Findings, generation: GenerationParams) -> str:
    auc, untrained = (
        findings.overall("auc", pool=TREES, method=rule) or 0 for rule in ("relevance", "untrained")
    )
    sentences = [
        "An activation tree records the neurons behind one answer.",
        f"Trees of two classes were further apart than trees of one class in {auc:.0%} of comparisons.",
        f"In untrained networks that share was {untrained:.0%}.",
    ]
    theirs, ours = _suites(findings, generation, "flip"), _suites(findings, generation, "count")[:1]
    for objective, suites in (("the paper's objective", theirs), ("our own objective", ours)):
        if best := _best(findings, suites, "ttmlnc"):
            sentences.append(
                f"Tests generated with {objective} reached {best.mean(findings, 'ttmlnc'):.0%} of the "
                "training set's neuron states, where their starting images reached "
                f"{best.starts.mean(findings, 'ttmlnc'):.0%}."
            )
    return " ".join(sentences)


def _each(findings: Findings, measure: str, **fields: object) -> list[float]:
    return list(findings.each("subject", measure, **fields).values())


def _slashed(values: Iterable[float], spec: str = ".1%") -> str:
    return " / ".join(format(value, spec) for value in values)


def is_smaller(findings: Findings, generation: GenerationParams) -> bool:
    images = max(findings.where(pool=GROWTH).by("images"))
    return 2 * images < paper.TRAINING_IMAGES or 2 * generation.tests < paper.TESTS


def _trees(findings: Findings, smaller: bool) -> Iterator[Claim]:
    trees = findings.where(pool=TREES, method="relevance")
    counts = zip(trees.values("separated"), trees.values("pairs"), strict=True)
    whole = [found == total for found, total in counts if total]
    separated, untrained = (
        _slashed(_each(findings, "separated", method=rule), ".3g") for rule in ("relevance", "untrained")
    )
    yield judge(
        "Trees of one class are closer than trees of two classes, for every pair of classes.",
        "90 of 90 pairs, on one model",
        f"every pair in {tally(whole)} trained models; on average {separated} of "
        f"{max(trees.values('pairs')):g} pairs, and {untrained} in untrained networks",
        whole,
        tolerance="In a trained model, TSSOD exceeds TSSID for every ordered pair of classes.",
        smaller=smaller,
    )
    other, nodes = _each(trees, "other"), _each(trees, "nodes")
    yield judge(
        "Trees differ more in a more complex model.",
        "no figures",
        f"{_slashed(other, '.1f')} between classes, as the trees grow to {_slashed(nodes, '.0f')} nodes",
        [a < b for a, b in pairwise(other)],
        tolerance="The mean distance between classes rises from one subject to the next.",
        smaller=smaller,
    )


def _training_set(findings: Findings, smaller: bool) -> Iterator[Claim]:
    sizes = findings.where(pool=GROWTH).by("images").values()
    nc, mlnc = ([size.overall(name) or 0 for size in sizes] for name in ("nac", "mlnc"))
    growth = "NC {:.1%} to {:.1%}, MLNC {:.1%} to {:.1%}"
    yield judge(
        "MLNC stays below NC as the training set grows.",
        growth.format(*paper.GROWTH["nac"], *paper.GROWTH["mlnc"]),
        growth.format(nc[0], nc[-1], mlnc[0], mlnc[-1]),
        [ours < plain for ours, plain in zip(mlnc, nc, strict=True)],
        tolerance="At a size of the training set, the mean over the subjects is lower for MLNC.",
        smaller=smaller,
    )
    start = _each(findings, "mlnc", pool=TEST, method="")
    yield judge(
        "The test set's MLNC is lower in a more complex model.",
        _slashed(rows["mlnc"][0] for rows in paper.SENSITIVITY.values()),
        _slashed(start),
        [a > b for a, b in pairwise(start)],
        tolerance="The mean falls from one subject to the next.",
        smaller=smaller,
    )


def _gains(findings: Findings, criterion: str, version: str) -> list[float]:
    """For each subject, the points that all the attacks, or their controls, add to the test set."""
    last, test = list(findings.where(measure="success").by("method"))[-1], findings.where(pool=TEST)
    after = _each(test, criterion, method=last, setting=f"added={version},cumulative")
    return [100 * (end - start) for start, end in zip(_each(test, criterion, method=""), after, strict=True)]


def _attacks(findings: Findings, smaller: bool) -> Claim:
    def listed(gains: Mapping[str, list[float]]) -> str:
        return "; ".join(f"{name.upper()} {_slashed(each, '+.1f')}" for name, each in gains.items() if each)

    def fewer(gains: Mapping[str, list[float]]) -> list[bool]:
        return [a < b for name in _RIVALS for a, b in zip(gains["mlnc"], gains[name], strict=False)]

    names, models = ("mlnc", *_RIVALS), paper.SENSITIVITY.values()
    theirs = {name: [100 * (rows[name][-1] - rows[name][0]) for rows in models] for name in names}
    ours = {name: _gains(findings, name, "attack") for name in names}
    return judge(
        "Attacks raise MLNC by fewer points than KMNC, NBC and SNAC.",
        listed(theirs),
        listed(ours),
        fewer(ours),
        tolerance="MLNC gains less in most pairs of subject and criterion. In the paper's own table it does "
        f"in {tally(fewer(theirs))}.",
        most=True,
        smaller=smaller,
    )


def _suites(findings: Findings, generation: GenerationParams, objective: Objective) -> list[_Suite]:
    """Those that give `objective` some weight."""
    settings = {method: JointSettings.parse(method) for method in generation.methods}
    methods = [method for method, each in settings.items() if each.objective == objective and each.w2]
    return [
        _Suite(mode, each) for mode in (SINGLE, MULTI) if findings.by("pool").get(mode) for each in methods
    ]


def _best(findings: Findings, suites: Sequence[_Suite], measure: str) -> _Suite | None:
    return max(suites, key=lambda suite: suite.mean(findings, measure), default=None)


def _generation(
    findings: Findings, suites: Sequence[_Suite], tests: str, judged: str, smaller: bool
) -> Iterator[Claim]:
    """The paper's three figures, each against the best of `suites`. The two texts begin sentences."""
    training = findings.overall("mlnc", pool=LAYERS, method=TOTAL) or 0
    best = _best(findings, suites, "mlnc")
    yield judge(
        f"{tests} reach a higher MLNC than the whole training set.",
        f"{paper.GENERATED['mlnc']:.1%} against {paper.GROWTH['mlnc'][1]:.1%}",
        f"{best.beside_starts(findings, 'mlnc')}; the training set has {training:.1%}" if best else "",
        [best.mean(findings, "mlnc") > training] if best else [],
        tolerance=f"{judged} exceeds the training set's.",
        smaller=smaller,
    )
    for name, claim in (
        ("ttmlnc", "produce {:.0f} % of the training set's states"),
        ("tnmlnc", "add new states, {:.0f} % as many as the training set has"),
    ):
        theirs, best = paper.GENERATED[name], _best(findings, suites, name)
        yield judge(
            f"{tests} {claim.format(100 * theirs)}.",
            f"{theirs:.1%}",
            best.beside_starts(findings, name) if best else "",
            [best.mean(findings, name) >= theirs - _NEAR] if best else [],
            tolerance=f"{judged} is at most {100 * _NEAR:g} points below the paper's figure.",
            smaller=smaller,
        )


def _beats_starts(findings: Findings, suites: Sequence[_Suite], objective: str, smaller: bool) -> Claim:
    ours, cases = "", []
    if best := _best(findings, suites, "ttmlnc"):
        after, before = (_each(findings, "ttmlnc", pool=best.mode, method=m) for m in (best.method, STARTS))
        ours = f"{_slashed(after)} ({best.method}, {best.mode}), against {_slashed(before)}"
        cases = [a > b for a, b in zip(after, before, strict=True)]
    return judge(
        f"With {objective}, tests produce more of the training set's states than their starting images.",
        "",
        ours,
        cases,
        tolerance="A subject's mean TTMLNC is higher for the tests.",
        smaller=smaller,
    )
