"""The API that says whether the model is good enough. Each endpoint's docstring is its manual."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from faultsift.core.errors import FaultsiftError
from faultsift.core.params import Params
from faultsift.labelling.gate.decision import Goal, decide
from faultsift.labelling.gate.distrust import check_trust
from faultsift.labelling.gate.memory import KEEP_FIXED, checked_requirements
from faultsift.labelling.gate.thresholds import can_promise
from faultsift.metrics.base import metric_for
from faultsift.reporting.inspection.measures import leading_class, threshold_chart
from faultsift.web.labelling.dependencies import Pool

_NAMES_A_FILE = re.compile(r"\s*(drop\s*\(\s*)?cost\s*:(?!\s*\{)", re.IGNORECASE)

router = APIRouter(prefix="/api/pools", tags=["Deciding"])


class RequirementsRequest(Params):
    add: list[str] = Field([], max_length=100, description='Such as "recall:hate >= 0.8 by shop".')
    remove: list[str] = Field([], description="As the decision lists them.")


@router.post("/{pool}/requirements")
def change_requirements(served: Pool, wanted: RequirementsRequest) -> list[str]:
    """Add and remove requirements, which the campaign remembers and its audit follows. Returns them all."""
    if any(map(_NAMES_A_FILE.match, wanted.add)):
        raise FaultsiftError('Write the table of costs itself, such as {"hate": {"ok": 10}}.')
    return served.campaign.change_requirements(wanted.add, wanted.remove)


@router.get("/{pool}/decision")
def decision(
    served: Pool,
    allow_collapse: Annotated[bool | None, Query(description="By default as the last gate did.")] = None,
    allow_missing: Annotated[bool, Query(description="As for the gate, with --allow-perfect.")] = False,
) -> dict[str, Any]:
    """As by faultsift gate --json, on the requirements and the last gate's bars, unless it is `refused`."""
    campaign = served.campaign
    now, asked = campaign.assess(), campaign.asked
    texts = list(dict.fromkeys([*asked.require, *campaign.requirements]))
    allow_collapse = asked.allow_collapse if allow_collapse is None else allow_collapse
    shown: dict[str, Any] = {
        "requirements": [*texts, KEEP_FIXED] if asked.keep_fixed else texts,
        "confidence": asked.confidence,
        "allow_collapse": allow_collapse,
        "checks": [],
        "verdict": None,
        "refused": None,
    }
    try:
        if shown["requirements"]:
            requirements = checked_requirements(texts, campaign.pool, campaign.baseline)
            goal = Goal(requirements, asked.keep_fixed, allow_collapse, confidence=asked.confidence)
            found = decide(now, goal)
            shown |= found.to_json()
            for check, one in zip(shown["checks"], requirements, strict=False):
                check["text"] = str(one)
                check["requirement"] = vars(one) | {"metric": str(one.metric), "share": one.metric.is_share}
            if asked.keep_fixed:
                shown["checks"][-1]["text"] = KEEP_FIXED
            if not allow_missing:
                check_trust(now, goal, found)
    except FaultsiftError as error:
        shown |= {"verdict": None, "refused": str(error)}
    return shown


@router.get("/{pool}/thresholds")
def thresholds(
    served: Pool,
    name: Annotated[str | None, Query(alias="class", description="By default as in a report.")] = None,
) -> dict[str, Any]:
    """One class's precision and recall by threshold, and the best threshold for each requirement on them."""
    campaign, pool = served.campaign, served.campaign.pool
    now, requirements = (
        campaign.assess(),
        checked_requirements(campaign.requirements, pool, campaign.baseline),
    )
    if not (pool.task.one_class or pool.task.many_classes):
        raise FaultsiftError("Only a classifier has thresholds.")
    name = name or leading_class(now, requirements) or pool.classes[-1]
    subject = metric_for(f"recall:{name}", pool).subject
    promises = [str(one) for one in requirements if can_promise(one) and one.metric.subject == subject]
    proven = {text: campaign.threshold(text, anytime=True) for text in promises}
    return {"class": subject, "chart": threshold_chart(now, subject), "proven": proven}
