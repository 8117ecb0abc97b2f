"""Does a suite with more coverage hold more faults, and more fault types, than a random one as large?"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from faultsift.core.arrays import Ints
from faultsift.core.wording import counted
from faultsift.coverage.profiles import Profile
from faultsift.reporting.section import Cell, Row, Table, table
from faultsift.studies.findings import COUNTED, UNLIMITED, Findings, Measurement, related_interval

METHOD = (
    "Each repeat draws half of the pool. The guided suite takes the inputs that add the most coverage, "
    "and random ones once none adds any; the random suite is as large. More and fewer mean that the 95 % "
    "interval of the paired difference excludes 0. It is over the training seeds, if there are several."
)


def compare_with_random(
    profile: Profile, types: Ints, *, size: int, repeats: int, seed: int, **fields: Any
) -> Iterator[Measurement]:
    """Measure suites chosen for coverage and random ones, as `METHOD` says. The choice sees no label.

    `types` holds the fault type of each input of `profile`, negative for no fault. `size` is cut to a
    quarter of the pool, so that there is a choice. Equal seeds give every criterion the same draws.
    """
    size, rng = max(1, min(size, len(profile) // 4)), np.random.default_rng(seed)
    for repeat in range(repeats):
        drawn = rng.permutation(len(profile))[: -(-len(profile) // 2)]  # so ties and the rest are shuffled
        taken = profile.take(drawn).greedy(limit=size)
        guided = np.concatenate([drawn[taken], np.delete(drawn, taken)])
        for suite, rows in (("guided", guided[:size]), ("random", drawn[:size])):
            found = types[rows][types[rows] >= 0]
            values = {"coverage": profile.take(rows).coverage, "faults": len(found), "kinds": len(set(found))}
            for measure, value in values.items():
                yield Measurement(
                    measure, value, setting=f"suite={suite},size={size}", repeat=repeat, **fields
                )


def suites(findings: Findings) -> Findings:
    """The measurements that `compare_with_random` made."""
    return Findings(each for each in findings.measurements if each.setting.startswith("suite="))


def answer(found: Findings, measure: str) -> str:
    """Whether the guided suites hold more of `measure`, by the 95 % interval of the paired difference."""
    guided, random = (found.values(measure, suite=suite) for suite in ("guided", "random"))
    gains = np.subtract(guided, random)
    seeds = [each.seed for each in found.where(measure=measure, suite="guided").measurements]
    gain = related_interval(gains, seeds if len(set(seeds)) > 1 else range(len(gains)), UNLIMITED)
    if gain.low is None or gain.high is None or gain.low <= 0 <= gain.high:
        return "no difference"
    return "more" if gain.low > 0 else "fewer"


def correlation(found: Findings) -> Cell:
    """Spearman's, of coverage and faults over the random suites."""
    from scipy.stats import spearmanr

    samples = [found.values(measure, suite="random") for measure in ("coverage", "faults")]
    if all(map(np.ptp, samples)):
        return Cell(value=spearmanr(*samples).statistic)
    return Cell(status="undefined", reason="Coverage or faults never varied.")


def comparison_table(key: str, title: str, compared: Findings, more: str = "", **options: Any) -> Table:
    """A row for each criterion that was `compared` on one pool. `more` ends the caption."""
    rows = []
    for criterion, found in compared.by("method").items():
        row: Row = {"Criterion": criterion_title(criterion)}
        for measure, name in {"coverage": "Coverage", **COUNTED}.items():
            spec = ".1f" if measure in COUNTED else ".1%"
            row[name] = found.mean(measure, suite="guided"), spec
            row[f"{name} at random"] = found.mean(measure, suite="random"), spec
            row[f"{name} are"] = answer(found, measure) if measure in COUNTED else None
        rows.append(row | {"Correlation": (correlation(found), "+.2f")})
    caption = (
        f"Means of {counted(len(found.values('faults', suite='random')), 'repeat')} with suites of "
        f"{counted(max(compared.by('size')), 'input')}. {METHOD} The correlation is Spearman's, between "
        f"coverage and faults over the random suites. {more}"
    )
    return table(key, title, rows, caption.strip(), publish=False, **options)


def criterion_title(criterion: str) -> str:
    """A criterion as the report writes it: ``KMNC:sections=100``."""
    length = len(criterion.replace(":", " ").partition(" ")[0])
    return criterion[:length].upper() + criterion[length:]
