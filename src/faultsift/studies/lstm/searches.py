"""Figures of one subject's searches, with intervals that treat the searches of one model as related."""

from collections.abc import Callable, Sequence
from statistics import fmean

from faultsift.reporting.section import Cell
from faultsift.studies.findings import SHARE, SHARE_GAINED, Findings, Limits, related_interval
from faultsift.studies.lstm.params import Case

INTERVALS = "Intervals are over a subject's models, or over its searches where it has one model."


def main_search(case: Case, found: Findings) -> Findings:
    return found.where(method=case.mutators[0], search="random")


def criteria(found: Findings) -> list[str]:
    return [name.removeprefix("coverage_") for name in found.by("measure") if name.startswith("coverage_")]


def adversarial_rate(case: Case, found: Findings) -> Cell:
    return _interval(main_search(case, found), lambda search: search.mean("adversarial_rate"), SHARE)


def guided_gains(found: Findings) -> dict[str, Cell]:
    """For each way of mutating, the genetic search's coverage less the random one's, over all criteria."""
    measures = [f"coverage_{name}" for name in criteria(found)]
    return {
        method: _difference(found.where(method=method), measures, "search=genetic", "search=random")
        for method in found.where(search="genetic").by("method")
    }


def gain_over(control: str, case: Case, found: Findings, measure: str) -> Cell:
    """The main search's `measure` less that of its `control`."""
    return _difference(found.where(method=case.mutators[0]), [measure], "search=random", f"control={control}")


def _difference(found: Findings, measures: Sequence[str], setting: str, other: str) -> Cell:
    def paired(search: Findings) -> float | None:
        first, second = (
            [value for name in measures for value in search.values(name, setting=each)]
            for each in (setting, other)
        )
        return fmean(first) - fmean(second) if first and second else None

    return _interval(found, paired, SHARE_GAINED)


def _interval(found: Findings, figure: Callable[[Findings], float | None], limits: Limits) -> Cell:
    """The mean of each search's `figure`, as `INTERVALS` says."""
    searches = found.by("seed", "repeat").items()
    figures = {key: value for key, search in searches if (value := figure(search)) is not None}
    models = [seed for seed, _ in figures]
    return related_interval(figures.values(), models if len(set(models)) > 1 else figures, limits)
