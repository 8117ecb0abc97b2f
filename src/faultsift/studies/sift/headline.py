"""Sift beside the best rival and control: by kind of pool, by what it is given, with and without answers."""

from collections import Counter
from collections.abc import Iterator, Sequence

from faultsift.core.wording import counted
from faultsift.reporting.build import Row, table
from faultsift.reporting.claims import tally
from faultsift.reporting.section import Table
from faultsift.studies.leaderboard.roles import CONTROLS, NO_ANSWERS, SIFT, TRACE_ONLY, UNANSWERED, is_rival
from faultsift.studies.leaderboard.standings import RELATED, Standing, across, by_pool
from faultsift.studies.statistics import paired_test

SIFTS = {
    "Sift, last layer, no answers": TRACE_ONLY + UNANSWERED,
    "Sift, last layer": TRACE_ONLY,
    "Sift, everything, no answers": NO_ANSWERS,
    "Sift, everything": SIFT,
}

_CAPTION = (
    "With the last layer, Sift has the probabilities, the trace and the reference, as most rivals do. With "
    "everything it also has the earlier layers or the texts, as the controls do. Gini counts as a rival. "
    f"{RELATED}"
)


def headline_table(results: Sequence[Standing]) -> Table:
    rows = (row for kind, pools in by_pool(results).items() for row in _rows(kind, pools))
    return table("split", "Sift beside each pool's best rival", rows, _CAPTION, unpublished=["p"])


def headline(results: Sequence[Standing]) -> str:
    """How often Sift is ahead, with all that it can use and with less."""

    def ahead(method: str) -> int:
        return sum(_lead(each, method) > 0 for each in results)

    return (
        f"Sift found faults sooner than the pool's best rival on {ahead(SIFT)} of "
        f"{counted(len(results), 'pool')}. With no answers it did so on {ahead(NO_ANSWERS)}. With the "
        f"answers, but without earlier layers or texts, it did so on {ahead(TRACE_ONLY)}."
    )


def _rows(kind: str, pools: Sequence[Standing]) -> Iterator[Row]:
    contenders = {"Gini": ["gini"] * len(pools)}
    for role, among in {"Best rival": is_rival, "Best control": CONTROLS.__contains__}.items():
        if all(best := [each.best(among) for each in pools]):
            name, count = Counter(best).most_common(1)[0]
            contenders[f"{role} ({name} on {count})"] = best
    contenders |= {title: [method] * len(pools) for title, method in SIFTS.items()}
    for title, methods in contenders.items():
        yield {"Pools": kind, "Ranker": title} | _figures(pools, methods)


def _figures(pools: Sequence[Standing], methods: Sequence[str]) -> Row:
    data, pairs = [each.data for each in pools], list(zip(pools, methods, strict=True))
    row: Row = {"APFD*": across(pools, (each.scores[method] for each, method in pairs)).value}
    if any(leads := [_lead(each, method) for each, method in pairs]):
        row |= {
            "Lead over the best rival": (across(pools, leads), "+.3f"),
            "p": paired_test(leads, data),
        }
        row["Ahead on"] = tally(lead > 0 for lead in leads)
    return row


def _lead(pool: Standing, method: str) -> float:
    return pool.scores[method] - pool.scores[pool.best(is_rival)]
