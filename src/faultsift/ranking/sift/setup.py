"""All that Sift works out before the first answer. It is costly, fixed, and shared by a pool's sessions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from faultsift.core.arrays import Array, Floats
from faultsift.outputs.overlap import reading_once
from faultsift.outputs.rows import by_rows
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import Task
from faultsift.ranking.base import Evidence, TasksWith
from faultsift.ranking.sift.arrays import sample, tracked
from faultsift.ranking.sift.candidates import Candidates, Forecast, Signals
from faultsift.ranking.sift.clusters import Clusters, Survey
from faultsift.ranking.sift.kernel import Kernel, LazyFeatures, kernel_features
from faultsift.ranking.sift.neighbours import Graph, neighbour_graph, neighbours_probs
from faultsift.ranking.sift.opinions import dissent
from faultsift.ranking.sift.parts import Parts
from faultsift.ranking.sift.sources import Sources
from faultsift.ranking.sift.space import Axes, Projected, on_sphere
from faultsift.ranking.sift.tasks import boxes, classification, multilabel, regression, verdict

_SCORES_ALONE = 0.3
"""What the model's view is worth without a trace."""

_TASKS = {
    ("probs", "distribution"): classification,
    ("probs", "chances"): multilabel,
    ("value", "allowance"): regression,
    ("boxes",): boxes,
}
"""Each has a `forecast` and an `observer`, for the tasks with these columns. Any other is pass or fail."""


@dataclass(frozen=True)
class View:
    """One way to tell which inputs are alike, in the three forms through which answers spread."""

    features: Floats | LazyFeatures | None
    graph: Graph | None
    clusters: Clusters | None
    trust: float
    """What answers that spread through it count for at first."""

    @classmethod
    def of(cls, kept: dict[str, Any], column: Any) -> "View":
        """From the plain values that `_view` gave. Its `column` is one of `_at_hand`, or None."""
        features = kept.get("features")
        if "kernel" in kept:
            points = kept["points"] if column is None else Projected(Axes(**kept["axes"]), column)
            features = LazyFeatures(Kernel(**kept["kernel"]), points)
        graph = Graph(**kept["graph"]) if "graph" in kept else None
        return cls(
            features, graph, Clusters(**kept["clusters"]) if "clusters" in kept else None, kept["trust"]
        )


@dataclass(frozen=True)
class Setup:
    task: Task
    predicted: Array
    candidates: Candidates
    outcome_signals: Signals
    fault_signals: Signals
    views: dict[str, View]


def set_up(evidence: Evidence, parts: Parts) -> Setup:
    pool = evidence.pool
    suited = _suited(pool.task)

    def work_out() -> dict[str, Any]:
        with reading_once():
            sources = Sources(evidence, parts)
            forecast = suited.forecast(sources)
        return _worked_out(sources, forecast)

    kept = evidence.kept("sift", parts, work_out)
    candidates = Candidates(**kept["candidates"], observed=suited.observer(pool))
    views = {name: View.of(view, _at_hand(pool).get(name)) for name, view in kept["views"].items()}
    return Setup(pool.task, pool.predicted, candidates, kept["by outcome"], kept["by fault"], views)


def _suited(task: Task) -> ModuleType:
    return next((each for columns, each in _TASKS.items() if task in TasksWith(*columns)), verdict)


def _worked_out(sources: Sources, forecast: Forecast) -> dict[str, Any]:
    """The costly parts of a `Setup`, as plain values that can be kept."""
    pool, parts = sources.pool, sources.parts
    candidates, by_outcome = forecast.candidates, dict(forecast.outcome_signals)
    vectors = _vectors(sources, forecast.scores)
    doubt, traced = 1 - candidates.probs[0], bool(sources.hidden(pool))
    trust, views = _trust(vectors, forecast, traced=traced), {}
    for name in tracked(list(vectors), "Comparing the inputs", len(pool)):
        views[name] = _view(name, vectors.pop(name), parts, doubt, _survey(name, pool, forecast))
        views[name]["trust"] = trust[name]
        if name in _at_hand(pool):
            views[name].pop("points", None)
    for name, graded in sources.witnesses.grades.items():
        if parts.clusters and name != "grades":  # or no answer would ever come from those that it passes
            views[name] = {"clusters": vars(Clusters.lowest(graded)), "trust": 0}
    if pool.task.one_class:
        by_outcome |= _neighbours_dissent(views, forecast, traced=traced)
    by_fault = {"base rate": np.ones(len(pool)), **forecast.fault_signals}
    return {
        "candidates": {"outcomes": candidates.outcomes, "probs": candidates.probs, "width": candidates.width},
        "by outcome": _single(by_outcome),
        "by fault": _single(by_fault),
        "views": views,
    }


def _at_hand(pool: Outputs) -> dict[str, Any]:
    """The views that are made of one wide column. A large pool has no room to keep their points too."""
    columns: dict[str, Any] = {} if pool.encoded is None else {"encoded": pool.encoded}
    if pool.trace is None and _suited(pool.task) is multilabel:
        columns["model"] = multilabel.Logits(pool.probs)
    return columns


def _vectors(sources: Sources, scores: Floats | None) -> dict[str, Sequence[Floats]]:
    """How the model sees each input, how an encoder does, and what its words are about."""
    vectors: dict[str, Sequence[Floats]] = {}
    if hidden := sources.hidden(sources.pool):
        vectors["model"] = hidden[0]
    elif scores is not None:
        vectors["model"] = [scores]
    if encoded := sources.encoded(sources.pool):
        vectors["encoded"] = encoded[0]
    if topics := [words.topics() for words in (sources.words, sources.replies) if words]:
        vectors["words"] = topics
    return vectors


def _survey(view: str, pool: Outputs, forecast: Forecast) -> Survey:
    if forecast.scores is None:  # no input is likelier than another, so exploring costs nothing
        return "all"
    # A table's features hold no second opinion, since the model read them. Only labels show a bad segment.
    return "largest" if view == "encoded" and _is_table(pool) else None


def _is_table(pool: Outputs) -> bool:
    """Whether `encoded` holds a table's features. Unlike an encoder's vectors, those may be two-valued."""
    if pool.encoded is None:
        return False
    some = pool.encoded[sample(len(pool), 100)]
    low, high = some == some.min(axis=0), some == some.max(axis=0)
    two_valued = (low ^ high).all(axis=0).any()
    return bool(two_valued) or str(pool.provenance.get("encoder")).startswith("table-")


def _trust(views: Collection[str], forecast: Forecast, *, traced: bool) -> dict[str, float]:
    """A view that foretells nothing of the model is probably noise, and starts with little."""
    trust = {name: min(1, 0.05 + 4 * forecast.relevance.get(name, 1)) for name in views}
    if "model" in trust and len(trust) > 1 and not traced:
        trust["model"] = _SCORES_ALONE
    if {"encoded", "words"} <= trust.keys():
        trust["words"] /= 2
    total = max(1, sum(trust.values()))
    if forecast.scores is None:  # the answers are all that there is
        total /= 3
    return {name: float(share / total) for name, share in trust.items()}


def _view(name: str, blocks: Sequence[Floats], parts: Parts, doubt: Floats, survey: Survey) -> dict[str, Any]:
    axes = Axes.of(blocks)
    white, view = axes.white(blocks), dict[str, Any]()
    del blocks  # of a large pool, they take much room

    def direction(some: Floats) -> Floats:
        """A model's faint axes show what it has learned to ignore. An encoder's are noise."""
        return on_sphere(some if name == "model" else axes.plain(some))

    if parts.neighbours:
        view["graph"] = vars(neighbour_graph(by_rows(direction, white)))
    points = axes.softened(white, out=white)
    if parts.clusters:
        view["clusters"] = vars(Clusters.of(points, doubt, survey))
    if isinstance(features := kernel_features(points, doubt) if parts.regions else None, LazyFeatures):
        return view | {"kernel": vars(features.kernel), "axes": vars(axes), "points": points}
    return view | {"features": features}


def _neighbours_dissent(views: dict[str, Any], forecast: Forecast, *, traced: bool) -> Signals:
    """A further opinion from each view: what the model says of an input's nearest neighbours."""
    relevance = {"model": 1 if traced else _SCORES_ALONE, "encoded": 0, "words": 0, **forecast.relevance}
    relevance["words"] *= max(0, 1 - 2 * relevance["encoded"])  # beside a good encoder they add nothing
    candidates = forecast.candidates
    graphs = {name: Graph(**view["graph"]) for name, view in views.items() if "graph" in view}
    return {
        f"{name} neighbours": relevance[name] * dissent(neighbours_probs(graph, candidates), candidates)
        for name, graph in graphs.items()
    }


def _single(signals: Signals) -> Signals:
    return {name: np.ascontiguousarray(values, dtype=np.float32) for name, values in signals.items()}
