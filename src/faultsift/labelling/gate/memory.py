"""What a campaign remembers of its gate, so that its audit can go where that is least settled."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

from faultsift.core.arrays import Bools
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.progress import note
from faultsift.labelling import arguments
from faultsift.labelling.audit.sampling import Aim
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.estimates.measure import check_change
from faultsift.labelling.gate.decision import Check, Decision, Goal, decide
from faultsift.labelling.gate.distrust import check_trust
from faultsift.labelling.gate.requirements import Requirement, read_requirements
from faultsift.labelling.storage.database import Database
from faultsift.metrics.base import Metric, metric_for
from faultsift.outputs.table import Outputs

Texts = str | Iterable[str]

ESTIMATE_FLOOR = 0.001
"""The least chance that an audit for a figure allows any outcome. A gate's is higher."""
KEEP_FIXED = "keep-fixed"
"""Stands for that check in a list of requirements."""


@dataclass(frozen=True)
class Asked:
    """What the last gate was asked, beyond the requirements that last."""

    require: list[str] = field(default_factory=list)
    keep_fixed: bool = False
    allow_collapse: bool = False
    confidence: float = 0.95

    def goal(self, now: Assessment, lasting: Iterable[str]) -> Goal:
        """With the `lasting` requirements, as far as they all suit this pool and baseline."""
        requirements = []
        for text in [*lasting, *self.require]:
            with suppress(FaultsiftError):
                requirements += checked_requirements(
                    text, now.pool, now.baseline.outputs if now.baseline else None
                )
        return Goal(requirements, self.keep_fixed, self.allow_collapse, confidence=self.confidence)


def checked_requirements(texts: Texts, pool: Outputs, baseline: Outputs | None) -> list[Requirement]:
    requirements = read_requirements(texts, pool)
    for one in requirements:
        if one.drop and baseline is None:
            raise FaultsiftError(f"There is no baseline, which {one} needs. Give --baseline (baseline=).")
        if one.drop and baseline is not None:
            check_change(one.metric, pool, baseline)
    return requirements


def ask(
    now: Assessment,
    database: Database,
    goal: Goal,
    require: Texts | None,
    accuracy: float | None,
    drop: float | None,
) -> Decision:
    """Decide on a `goal` with these requirements, and let the campaign in `database` remember them."""
    kept = database.settings().get("require", [])
    texts = kept if require is None else require
    lasting, once = checked_requirements(texts, now.pool, now.baseline.outputs if now.baseline else None), []
    if accuracy is not None:
        title = f"Accuracy of at least {arguments.share('accuracy', accuracy) * 100:g}%"
        once.append(Requirement(metric_for("accuracy", now.pool), True, accuracy, title=title))
    if drop is not None:
        title = f"A drop of at most {arguments.share('drop', drop) * 100:g}% from the baseline"
        once.append(Requirement(metric_for("accuracy", now.pool), True, drop, drop=True, title=title))
    goal = replace(goal, requirements=list(dict.fromkeys(once + lasting)))
    check_trust(now, goal, decision := decide(now, goal))
    asked = Asked(list(map(str, once)), goal.keep_fixed, goal.allow_collapse, float(goal.confidence))
    database.remember(require=list(map(str, lasting)), asked=asdict(asked))
    if dropped := [text for text in kept if text not in map(str, lasting)]:
        note(f"The campaign no longer requires {listing(map(repr, dropped))}. To keep it, give it again.")
    return decision


def check_kept(now: Assessment, texts: Iterable[str], confidence: float = 0.95) -> list[Check]:
    """The checks of those remembered requirements that suit this pool and baseline. Nothing is stored."""
    goal = Asked(allow_collapse=True, confidence=confidence).goal(now, texts)
    return decide(now, goal).checks if goal.requirements else []


def metric_aims(now: Assessment, metric: Metric, scope: Bools) -> list[Aim]:
    """Where a `metric` is least known, and with a baseline its change too."""
    aims = [now.aim(metric, scope, ESTIMATE_FLOOR)]
    with suppress(FaultsiftError):  # no baseline, or none that has this metric
        aims.append(now.aim(metric, scope, ESTIMATE_FLOOR, change=True))
    return aims
