"""The study's section: what each choice of labels gains."""

from statistics import fmean

from faultsift.core.jobs import JobContext
from faultsift.reporting.build import Row, mark_best, table
from faultsift.reporting.section import Section, Table
from faultsift.studies.deeprank.methods import GUESSED, NOTHING
from faultsift.studies.findings import Findings, save_section, subject_notes

Gains = dict[str, dict[str, float]]
"""Points of accuracy, by trial and by method."""


def run(context: JobContext) -> None:
    findings, clean = Findings.gather(context), context.params["clean"]
    kinds: dict[str, Gains] = {}
    for (subject, pool), found in findings.by("subject", "pool").items():
        gains = found.each("method", "gain")
        control = gains.pop(NOTHING)
        trials = kinds.setdefault("clean" if [subject, pool] in clean else "attacked or corrupted", {})
        title = f"{subject}, {found.mean('labels'):,.0f} labels of {pool}"
        trials[title] = {method: gain - control for method, gain in gains.items()}
    means = {kind: _means(trials) for kind, trials in kinds.items()}
    section = Section(
        key="repair",
        title="Repair",
        summary="Each ranker chooses equally many inputs, which are labelled and added to the training set. "
        "The model is then trained again, and measured on other inputs.",
        notes=[*subject_notes(context)],
        finding=" ".join(
            f"On {kind} pools, repair's labels gain {mean['repair']:.1f} points of accuracy, and "
            f"{mean[GUESSED]:.1f} with guesses for the rest. Random ones gain {mean['random']:.1f}."
            for kind, mean in means.items()
        ),
        blocks=[_table(kind, trials) for kind, trials in kinds.items()],
        metrics={kind.split()[0]: mean for kind, mean in means.items()},
    )
    save_section(context, findings, section)


def _means(trials: Gains) -> dict[str, float]:
    """Of the methods that ran in every trial."""
    gains = list(trials.values())
    return {name: fmean(each[name] for each in gains) for name in gains[0] if all(name in g for g in gains)}


def _table(kind: str, trials: Gains) -> Table:
    rows: dict[str, Row] = {name: {"Choice": name} for gains in trials.values() for name in gains}
    means = _means(trials)
    for title, gains in (trials | {"Mean": means}).items():
        best = mark_best({name: gain for name, gain in gains.items() if name != GUESSED})
        for name, gain in gains.items():
            rows[name][title] = best.get(name, gain)
    for name, mean in means.items():
        rows[name]["Times random's"] = (mean / means["random"] if means["random"] > 0 else None, ".2f")
    caption = "Points of held-out accuracy, beyond what retraining without new inputs gains."
    return table(kind.split()[0], f"Gain on {kind} pools", rows.values(), caption, format="+.1f")
