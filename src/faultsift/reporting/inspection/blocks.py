"""The findings, tables, galleries and plots of one pool's examination."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from faultsift.core.arrays import Ints
from faultsift.core.wording import counted
from faultsift.outputs.table import Outputs
from faultsift.ranking.evaluation.fault_types import fault_types
from faultsift.reporting.inspection.examination import Examination
from faultsift.reporting.inspection.inputs import InputViewer, with_titles
from faultsift.reporting.inspection.measures import cell_of
from faultsift.reporting.section import HEADLINE, Block, Cell, Heatmap, Row, Table, heatmap, table

_SHOWN = 24
_LISTED = 20
_SHOWN_A_SLICE = 3
_CLASSES_DRAWN = 15


def finding(exam: Examination) -> str:
    """How good the model is, and where it is worst."""
    inputs, faults, estimate = counted(len(exam.pool), "input"), int(exam.pool.faults.sum()), exam.accuracy
    if not exam.labelled:
        return f"Nothing is labelled yet. The likeliest faults among the {inputs} are listed below."
    if exam.is_complete:
        said = [
            f"The model is right on {1 - faults / exam.labelled:.1%} of {inputs}: {counted(faults, 'fault')}."
        ]
    else:
        said = [f"{counted(exam.labelled, 'label')} among {inputs} found {counted(faults, 'fault')}."]
        if estimate and estimate.audited:
            said.append(
                f"The accuracy lies between {estimate.low:.1%} and {estimate.high:.1%}, at 95 % confidence."
            )
    if rule := exam.pool.task.fault_rule():
        said.append(rule)
    if len(exam.slices) and len(standing := exam.slices.query("status != 'cleared'")):
        worst = standing.sort_values("confirmed", ascending=False, kind="stable").iloc[0]
        said.append(
            f"The worst {'confirmed' if worst.confirmed else 'suspected'} slice is this: "
            f"{worst.description}. About {worst.rate:.0%} of its {counted(worst['size'], 'input')} are "
            f"faults, against {worst.elsewhere:.0%} elsewhere."
        )
    elif not exam.is_complete:
        said.append("No slice stands out yet. To search for one, use --steer 0.5 or the app's Slices page.")
    return " ".join([*exam.measures.sentences, *said])


def blocks(exam: Examination, viewer: InputViewer) -> Iterator[Block]:
    """All that applies."""
    types = fault_types(exam.pool, exam.pool.content.labels)
    yield _overview(exam, types)
    yield from exam.measures.blocks
    if len(exam.slices):
        yield from _slices(exam, viewer)
    if len(exam.modes):
        yield from _modes(exam, viewer)
    if len(exam.likeliest):
        yield from _first_faults(exam, viewer)
        yield _likeliest(exam, viewer)
    if exam.pool.task.one_class and (exam.pool.faults.any() or len(exam.likeliest)):
        yield _confusions(exam)
    if exam.pool.faults.any() and not (exam.pool.task.judges_output and len(exam.modes)):
        yield from _types(exam.pool, types, viewer)
    if len(exam.suspects):
        yield from _suspects(exam, viewer)
    if exam.coverage:
        rows = (
            {"Criterion": name, "Covered": share, "Ceiling": most}
            for name, (share, most) in exam.coverage.items()
        )
        caption = "The share of each criterion's items that the pool covers. Coverage is not robustness."
        yield table("coverage", "Coverage", rows, caption, format=".1%")


def _overview(exam: Examination, types: Ints) -> Table:
    pool, faults, estimate, caption = exam.pool, int(exam.pool.faults.sum()), exam.accuracy, ""
    row: Row = {"Task": pool.task.name, "Inputs": len(pool), "Classes": len(pool.classes) or None}
    row |= {"Labelled": exam.labelled, "Faults found": faults, "Fault types": len(set(types[pool.faults]))}
    if exam.is_complete:
        row["Accuracy"] = 1 - faults / len(pool), ".1%"
        if pool.value is not None:
            errors = pool.task.counts(pool.predicted, pool.content.labels).errors
            row["Mean absolute error"] = float(errors.mean()), ".3g"
    elif estimate and estimate.audited:
        bounds = f"{estimate.low:.1%} to {estimate.high:.1%}"
        row["Accuracy"] = cell_of(estimate) if estimate.supported else bounds, ".1%"
        row["Mean absolute error"] = estimate.error and cell_of(estimate.error), ".3g"
        caption = f"Estimated from {counted(estimate.audited, 'random label')}, with a 95 % interval."
    else:
        caption = (
            "Labels that were not drawn at random say little about accuracy. A campaign's audit estimates it."
        )
    return table("overview", "The pool", [row], caption, format=",d")


def _slices(exam: Examination, viewer: InputViewer) -> Iterator[Block]:
    found = list(exam.slices.itertuples())
    rows = (
        {"Slice": each.description, "Status": each.status}
        | {
            "Fault rate": (Cell(value=each.rate, low=each.low, high=each.high), ".0%"),
            "Elsewhere": (
                Cell(value=each.elsewhere, low=each.elsewhere_low, high=each.elsewhere_high),
                ".0%",
            ),
        }
        | {"Inputs": each.size, "Labelled": each.labelled, "Faults found": each.faults}
        for each in found
    )
    caption = (
        "A slice is a group of inputs in which the model fails more often. Its rate is an estimate for all "
        "of them, with a 95 % interval. A suspected or open slice may be chance, until random labels confirm "
        "or clear it."
    )
    yield table(HEADLINE, "Where the model fails", rows, caption, format=",d")
    examples = (
        (row, f"{each.description}: ")
        for each in found
        for row in exam.pool.rows(each.examples[:_SHOWN_A_SLICE])
    )
    yield from viewer.gallery("slices-inputs", "Examples from each slice", examples)


def _first_faults(exam: Examination, viewer: InputViewer) -> Iterator[Block]:
    """With every label they are known, and the ranker only says which come first."""
    rows, title, faults = exam.likeliest.tolist(), "The likeliest faults", exam.pool.faults
    if exam.is_complete:
        rows = list(
            dict.fromkeys([*filter(faults.__getitem__, rows), *np.flatnonzero(faults)[:_SHOWN].tolist()])
        )
        title = "The faults" if faults.sum() <= _SHOWN else f"{_SHOWN} of the {faults.sum():,} faults"
    if rows:
        first = ((row, f"{place}. ") for place, row in enumerate(rows[:_SHOWN], start=1))
        yield from viewer.gallery("likeliest-inputs", title, first)


def _likeliest(exam: Examination, viewer: InputViewer) -> Table:
    pool, rows = exam.pool, []
    doubts = pool.task.uncertainty(pool.take(exam.likeliest))
    for place, row in enumerate(exam.likeliest):
        entry: Row = {"Rank": (place + 1, "d"), "Id": pool.ids[row]}
        entry[pool.task.output_title.title()] = viewer.output(row, 80)
        entry["Confidence"] = 1 - float(doubts[place]) if pool.classes else None, ".1%"
        if pool.task.one_class:
            entry["Second guess"] = pool.classes[_second_guess(pool, row)]
        entry |= {
            "Score": None if exam.scores is None else float(exam.scores[place]),
            "Label": viewer.label(row),
            "Outcome": ("fault" if pool.faults[row] else "correct") if exam.is_complete else None,
        }
        rows.append(entry | with_titles(viewer.attributes(row), entry))
    inputs, ranked = counted(len(rows), "input"), f"Ranked by {exam.method}"
    if exam.is_complete:
        found = counted(int(pool.faults[exam.likeliest].sum()), "fault")
        caption = f"{ranked}, which was shown no label. They hold {found}."
        return table("likeliest", f"The {inputs} that the ranker doubts most", rows, caption)
    caption = f"{ranked}, after {counted(exam.labelled, 'label')}."
    return table("likeliest", f"The first {inputs} to label", rows, caption)


def _second_guess(pool: Outputs, row: int) -> int:
    ranked = np.argsort(-pool.take([row]).log_probs[0], kind="stable")
    return int(ranked[ranked != pool.predicted[row]][0])


def _confusions(exam: Examination) -> Heatmap:
    """Known faults by their two classes; without any, the likeliest ones by the model's two best guesses."""
    pool, name = exam.pool, exam.pool.task.show
    rows: Ints = np.flatnonzero(pool.faults)
    if len(rows):
        others, title, axis = pool.content.labels[rows].tolist(), "Confusions among the faults found", "Label"
    else:
        rows = exam.likeliest
        others = [_second_guess(pool, row) for row in rows.tolist()]
        title, axis = "Likely confusions", "Second guess"
    pairs = Counter(zip(others, pool.predicted[rows].tolist(), strict=True))
    involved = Counter(number for pair in pairs.elements() for number in pair)
    drawn = sorted(number for number, _ in involved.most_common(_CLASSES_DRAWN))
    counts = {name(other): {name(said): pairs[other, said] for said in drawn if said >= 0} for other in drawn}
    caption = f"{counted(len(rows), 'input')}; the {len(drawn)} classes that are most often involved."
    return heatmap("confusions", title, "Predicted", axis, counts, caption, format=".0f")


def _types(pool: Outputs, types: Ints, viewer: InputViewer) -> Iterator[Block]:
    sizes = Counter(types[pool.faults].tolist())
    groups = pool.task.fault_groups(pool.predicted, pool.content.labels)
    members = [np.flatnonzero(types == number) for number, _ in sizes.most_common(_LISTED)]
    rows = (
        {
            "Mistake": pool.task.name_group(groups[each[0]]),
            "Faults": len(each),
            "Examples": ", ".join(pool.ids[each[:3]]),
        }
        for each in members
    )
    caption = "Faults of one type are the same mistake, and have nearby traces where the pool has those."
    title = (
        "Fault types" if len(sizes) <= _LISTED else f"Fault types: the largest {_LISTED} of {len(sizes):,}"
    )
    yield table("kinds", title, rows, caption, format=",d")
    firsts = ((each[0], f"{counted(len(each), 'fault')} like ") for each in members)
    yield from viewer.gallery("kinds-inputs", "One fault of each type", firsts)


def _modes(exam: Examination, viewer: InputViewer) -> Iterator[Block]:
    modes, rows = list(exam.modes.itertuples()), []
    has_shares = exam.is_complete or (exam.accuracy is not None and exam.accuracy.supported)
    for each in modes:
        share = Cell(value=each.share, low=each.low, high=each.high) if has_shares else None
        row: Row = {
            "Mode": each.description,
            "Faults found": each.faults,
            "Share of all faults": (share, ".0%"),
        }
        rows.append(row | {"Examples": ", ".join(each.examples[:3])})
    caption = "Faults are grouped by people's notes, graders' reasons and the replies. " + (
        "A share allows for how the labels were chosen, and has a 95 % interval."
        if has_shares
        else "Their shares need an audit, since the faults found are no fair sample."
    )
    yield table("modes", "Failure modes", rows, caption, format=",d")
    firsts = ((exam.pool.row_of[each.examples[0]], f"{each.description}: ") for each in modes)
    yield from viewer.gallery("modes-inputs", "One fault of each mode", firsts)


def _suspects(exam: Examination, viewer: InputViewer) -> Iterator[Block]:
    first = list(exam.suspects.head(_LISTED).itertuples())
    rows = (
        {"Id": each.id, "Label": each.label, "Suggested": each.suggested, "Score": each.score}
        for each in first
    )
    caption = (
        "The labels that the model, and the encoder if there is one, believe least. Each is either a wrong "
        "label or a confident fault, so look before you change it. The command faultsift suspects lists all."
    )
    yield table("suspects", "Suspect labels", rows, caption)
    examples = ((exam.pool.row_of[each.id], f"Perhaps {each.suggested}: ") for each in first[: _SHOWN // 2])
    yield from viewer.gallery("suspects-inputs", "Inputs with suspect labels", examples)
