"""A classifier's outcomes are its classes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.outputs.table import Outputs
from faultsift.ranking.sift.arrays import at_candidates, chunks, sample, softmax, standardised, tamed
from faultsift.ranking.sift.candidates import Candidates, Forecast, Observer, Signals
from faultsift.ranking.sift.opinions import dissent, explained
from faultsift.ranking.sift.reference import ReferenceModel
from faultsift.ranking.sift.sources import Sources
from faultsift.ranking.sift.stack import against_first
from faultsift.ranking.sift.witnesses import Opinion

_CANDIDATES = 6

_REFERENCE_MODELS: WeakKeyDictionary[Outputs, dict[int, ReferenceModel]] = WeakKeyDictionary()
"""A reference often serves several pools. Tables cannot change, so its models are kept while it lives."""
_USUAL_MARGINS = (1.0, 10.0)
"""Scores are rescaled if the median gap between the two best classes lies outside this range."""
_KNEE = 20.0
_SAMPLE = 5_000
_EXCESS, _ALIKE = 1.5, 0.55
"""Between equal models: the disputes for each fault that one expects, and the R² of their margins."""


@dataclass(frozen=True)
class Scale:
    """Turns outputs into logits of a usual size, however they were scaled or rounded."""

    floor: float = 1e-30
    """What a probability of exactly 0 counts as."""
    factor: float = 1.0

    @classmethod
    def of(cls, outputs: Outputs) -> "Scale":
        floor = cls.floor
        if outputs.logits is None:
            floor = float(np.min(outputs.probs, where=outputs.probs > 0, initial=0.01)) / 4
        rows = sample(len(outputs), _SAMPLE)
        runners_up = [
            np.partition(cls(floor)._gaps(outputs, rows[part]), -2, axis=1)[:, -2].copy()
            for part in chunks(len(rows), len(outputs.classes))
        ]
        margin = -float(np.median(np.concatenate(runners_up)))
        return cls(floor, float(np.clip(margin, *_USUAL_MARGINS)) / margin if margin > 0 else 1.0)

    def logits(self, outputs: Outputs) -> Floats:
        """Inputs × classes, each row with a mean of 0.

        Beyond a knee, a class's gap to the best grows as a logarithm, which tames masked classes.
        """
        logits = np.empty((len(outputs), len(outputs.classes)), dtype=np.float32)
        for rows in chunks(*logits.shape):
            gaps = -_KNEE * np.log1p(self._gaps(outputs, rows) * (-self.factor / _KNEE))
            logits[rows] = gaps - gaps.mean(axis=1, keepdims=True)
        return logits

    def _gaps(self, outputs: Outputs, rows: slice | Ints) -> Floats:
        if outputs.logits is None:
            scores = np.log(np.maximum(outputs.probs[rows], self.floor, dtype=np.float64))
        else:
            scores = outputs.logits[rows].astype(np.float64)
        return scores - scores.max(axis=1, keepdims=True)


def forecast(sources: Sources) -> Forecast:
    pool, reference = sources.pool, sources.reference
    scale = Scale.of(pool)
    logits = scale.logits(pool)
    opinions = {}
    if sources.words or sources.encoded(pool):
        labels = None if reference is None else reference.labels
        opinions = sources.opinions(pool.probs, None if labels is None else _one_hot(labels, logits.shape[1]))
    criticism = suspicion = None
    if reference is not None:
        learned, white = _reference_model(sources, reference, scale, logits)
        criticism, suspicion = _criticism(learned, white, logits, pool.predicted)
    rivals = [(each, Scale.of(each.outputs).logits(each.outputs)) for each in sources.witnesses.opinions]
    candidates = _candidates(logits, criticism, [*opinions.values(), *_votes(rivals, logits)], pool)
    classes = candidates.outcomes

    by_class, by_fault = _own_signals(logits, classes)
    relevance = {name: explained(opinion, pool.probs) for name, opinion in opinions.items()}
    for name, opinion in opinions.items():
        said = at_candidates(opinion, classes)
        by_class[f"{name} dissent"] = relevance[name] * dissent(said, candidates)
        if reference is not None:
            by_class[f"{name} opinion"] = min(1, 4 * relevance[name]) * said
    if reference is not None:
        remoteness = learned.remoteness(white, classes)
        by_class["nearness"], by_fault["remoteness"] = -remoteness, standardised(remoteness[0])
    if criticism is not None and suspicion is not None:
        second = at_candidates(criticism, classes) - at_candidates(criticism, classes[0])
        familiar, gap, doubt = learned.familiarity(white), by_class.pop("gap"), by_fault["doubt"]
        change, alarm = second.clip(-50, 50) - gap, tamed(suspicion) - doubt
        # One input says little of where it came from. In a pool unlike the reference, most alarms are false.
        credible = familiar * familiar.mean() ** 2
        by_class |= {
            "gap beside critic": gap,
            "critic": familiar * change,
            "critic's guess": (1 - familiar) * change,
            "tamed critic": tamed(second),
        }
        by_fault |= {"suspicion": credible * alarm, "guessed suspicion": (1 - credible) * alarm}
        by_class.pop("gap among many", None)
    by_class |= _rivals(rivals, logits, classes)
    return Forecast(candidates, by_class, by_fault | sources.witnesses.grades, logits, relevance)


def observer(pool: Outputs) -> Observer:
    return lambda _, labels: _one_hot(labels, len(pool.classes))


def _one_hot(labels: Ints, classes: int) -> Floats:
    """An answer of no class is all 0."""
    return (labels[:, None] == np.arange(classes)).astype(np.float32)


def _candidates(
    logits: Floats, criticism: Floats | None, opinions: Iterable[Floats], pool: Outputs
) -> Candidates:
    """The likeliest classes by the model, the critic and the second opinions."""
    count, classes = logits.shape
    outcomes = np.empty((min(classes, _CANDIDATES), count), dtype=np.int32)
    probs = np.empty(outcomes.shape, dtype=np.float32)
    for rows in chunks(count, classes):
        mean = softmax(logits[rows])
        if criticism is not None:
            mean = (mean + softmax(criticism[rows])) / 2
        left, best = mean.copy(), pool.predicted[rows]
        for opinion in opinions:
            left += (opinion[rows] - 0.1).clip(0) / 10
        for place in outcomes:
            place[rows] = best
            left[np.arange(len(best)), best] = -1
            best = left.argmax(axis=1)
        probs[:, rows] = at_candidates(mean, outcomes[:, rows])
    return Candidates(outcomes, probs, classes, observer(pool))


def _own_signals(logits: Floats, classes: Ints) -> tuple[Signals, Signals]:
    """What the model's scores say by themselves."""
    height = at_candidates(logits, classes[0])
    gap = at_candidates(logits, classes) - height
    by_class = {"predicted": np.zeros_like(gap), "gap": gap, "root gap": np.sign(gap) * np.sqrt(np.abs(gap))}
    by_class["predicted"][0] = 1
    by_class["usual gaps"] = gap / max(1, -np.median(gap[1]))
    if logits.shape[1] > 2:
        spread = np.sqrt(np.einsum("ij,ij->i", logits, logits) / logits.shape[1])
        by_class["gap among many"] = gap * min(1, (logits.shape[1] - 2) / 8)
        by_class["relative gap"] = gap / (spread + 0.1 * np.median(spread) + 1e-6)
    return by_class, {"doubt": tamed(against_first(gap)[0]), "height": standardised(height)}


def _votes(rivals: Iterable[tuple[Opinion, Floats]], logits: Floats) -> Iterator[Floats]:
    """Other models' probabilities, so that the classes which they name are candidates."""
    for opinion, theirs in rivals:
        probs = np.zeros_like(logits)
        probs[opinion.rows] = opinion.share * softmax(theirs)
        yield probs


def _rivals(rivals: Iterable[tuple[Opinion, Floats]], logits: Floats, classes: Ints) -> Signals:
    """How much more other models favour each candidate than this one does.

    A model seems weaker, and counts for less at first, if it disputes more than this one's doubt explains
    and also finds other inputs hard.
    """
    signals: Signals = {}
    for number, (opinion, theirs) in enumerate(rivals):
        own, other = (
            at_candidates(each, classes[:, opinion.rows]) for each in (logits[opinion.rows], theirs)
        )
        own, other = own - own[0], other - other[0]
        doubted, disputed = 1 - softmax(own, axis=0)[0].mean(), np.mean(other.max(axis=0) > 0)
        likeness = explained(other[1, :, None], own[1, :, None])
        strength = min(1, max(_EXCESS * doubted / (disputed + 1e-6), likeness / _ALIKE))
        signals[f"rival:{number}"] = change = np.zeros(classes.shape, dtype=np.float32)
        change[:, opinion.rows] = other - own
        signals["rivals"] = signals.get("rivals", 0) + strength * opinion.share * change
    return signals


def _reference_model(
    sources: Sources, reference: Outputs, scale: Scale, logits: Floats
) -> tuple[ReferenceModel, Floats]:
    """What the reference shows, and the pool in its coordinates."""
    if hidden := sources.hidden(sources.pool, reference):
        (ours, theirs), kept = hidden, _REFERENCE_MODELS.setdefault(reference, {})
    else:  # scores take the pool's scale, so their model serves no other pool
        ours, theirs, kept = [logits], [scale.logits(reference)], {}
    if len(theirs) not in kept:
        kept[len(theirs)] = ReferenceModel.of(reference, theirs)
    return kept[len(theirs)], kept[len(theirs)].axes.white(ours)


def _criticism(
    learned: ReferenceModel, white: Floats, logits: Floats, predicted: Ints
) -> tuple[Floats, Floats] | tuple[None, None]:
    """The critic's class logits and log-odds of a fault. On classes that it never met, the model's stand."""
    if learned.critic is None:
        return None, None
    criticism, suspicion = np.empty_like(logits), np.empty(len(logits), dtype=np.float32)
    unknown = ~learned.known
    for rows in chunks(len(logits), max(logits.shape[1], 256)):
        said, odds = learned.critic.judge(white[rows])
        gaps = logits[rows] - at_candidates(logits[rows], predicted[rows])[:, None]
        said[:, unknown] = gaps[:, unknown] + at_candidates(said, predicted[rows])[:, None]
        strangers = unknown[predicted[rows]]
        said[strangers], odds[strangers] = gaps[strangers], np.partition(gaps[strangers], -2, axis=1)[:, -2]
        criticism[rows], suspicion[rows] = said, odds
    return criticism, suspicion
