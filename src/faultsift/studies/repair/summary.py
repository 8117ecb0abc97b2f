"""The study's section: what each choice of labels gains."""

from statistics import fmean

from faultsift.core.jobs import JobContext
from faultsift.core.wording import counted
from faultsift.reporting.section import Row, Section, Table, mark_best, table
from faultsift.studies.deeprank.design import GUESSED, NOTHING
from faultsift.studies.findings import Findings, save_section, subject_notes

Gains = dict[tuple[str, float | None], dict[str, float]]
"""Points of accuracy, by a trial's name and labels, and by method."""

_DESIGN = (
    "The ranker repair was designed on AG News, BANKING77, Fashion-MNIST and attacked MNIST. The design of "
    "the guesses also saw the tweets."
)


def run(context: JobContext) -> None:
    findings, clean = Findings.gather(context), context.params["clean"]
    kinds: dict[str, Gains] = {}
    for (subject, pool), found in findings.by("subject", "pool").items():
        gains = found.each("method", "gain")
        control = gains.pop(NOTHING)
        trials = kinds.setdefault("clean" if [subject, pool] in clean else "attacked or corrupted", {})
        name = subject if pool in ("clean", "attacked") else f"{subject}, {pool}"
        trials[name, found.mean("labels")] = {method: gain - control for method, gain in gains.items()}
    means = {kind: _means(trials) for kind, trials in kinds.items()}
    first, *others = (_finding(kind, len(kinds[kind]), mean) for kind, mean in means.items())
    section = Section(
        key="repair",
        title="Repair",
        summary="Which labels teach a model most? Each ranker chooses equally many inputs, which are "
        "labelled and added to the training set. The model is then trained again, and measured on other "
        "inputs. The ranker repair spreads its labels over the likely faults. With guesses, it also adds the "
        "rest of the pool, under labels that faultsift predicts.",
        notes=[*subject_notes(context), _DESIGN],
        finding=first,
        more_findings=others,
        blocks=[_table(kind, trials) for kind, trials in kinds.items()],
        metrics={kind.split()[0]: mean for kind, mean in means.items()},
    )
    save_section(context, findings, section)


def _means(trials: Gains) -> dict[str, float]:
    """Of the methods that ran in every trial."""
    gains = list(trials.values())
    return {name: fmean(each[name] for each in gains) for name in gains[0] if all(name in g for g in gains)}


def _finding(kind: str, count: int, means: dict[str, float]) -> str:
    text = (
        f"On {counted(count, f'{kind} pool')}, retraining on the labels that the ranker repair chose gained "
        f"{means['repair']:.1f} points of accuracy. As many random labels gained {means['random']:.1f}."
    )
    if others := means.keys() - {"repair", "random", GUESSED}:
        best = max(sorted(others), key=means.__getitem__)
        text += f" The best other ranker, {best}, gained {means[best]:.1f}."
    return f"{text} With guessed labels for the rest of the pool, repair gained {means[GUESSED]:.1f}."


def _table(kind: str, trials: Gains) -> Table:
    rows: list[Row] = []
    for (name, labels), gains in (trials | {("Mean", None): _means(trials)}).items():
        chosen = mark_best({method: gain for method, gain in gains.items() if method != GUESSED})
        rows.append({"Subject": name, "Labels": (labels, ",.0f"), GUESSED: gains[GUESSED], **chosen})
    caption = (
        "Points of accuracy on other inputs, beyond what retraining without new inputs gains. A gap means "
        "that the ranker lacked something."
    )
    return table(kind.split()[0], f"Gain on {kind} pools", rows, caption, format="+.1f")
