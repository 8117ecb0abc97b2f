"""The tables and charts of one search, for the study's section and for the command's own page."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from faultsift.core.wording import counted
from faultsift.reporting.section import (
    Block,
    Chart,
    Example,
    Gallery,
    Row,
    Series,
    Table,
    chart,
    series,
    table,
)
from faultsift.studies.findings import mean_of

View = Mapping[str, Any]

NOT_ROBUSTNESS = "Coverage says how varied the layer's states were. It is no measure of robustness."

_HIT_CHARTS = {("cc", "gc"): "step", ("bc", "sc"): "step of the long window", ("sqp", "sqn"): "word"}


def describe_settings(criterion: Mapping[str, Any]) -> str:
    """``threshold 5.2, quantile 0.99``: what a criterion was calibrated to."""
    shown = ("threshold", "quantile", "lower", "window", "symbols", "segments")
    values = ((name, criterion[name]) for name in shown if name in criterion)
    return ", ".join(
        f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}" for name, value in values
    )


def describe_run(summary: View) -> str:
    """A search's outcome in a few sentences."""
    reason = {"count": "the test count", "coverage": "the target coverage", "attempts": "the attempt limit"}
    text = (
        f"{summary['search'].capitalize()} search made {counted(summary['tests'], 'valid test')} from "
        f"{counted(summary['attempts'], 'mutant')}, and stopped at {reason[summary['stopped']]}. "
        f"{summary['adversarial']:,} {'is' if summary['adversarial'] == 1 else 'are'} adversarial"
    )
    if summary["adversarial"]:
        text += (
            f", at a mean distance of {summary['mean_perturbation']:.3g} (least "
            f"{summary['least_perturbation']:.3g}, radius {summary['radius']:g})"
        )
    if wrong := summary["adversarial_from_misclassified_seeds"]:
        text += f"; {wrong:,} of them come from seeds that were misclassified already"
    if summary["kept"] < summary["tests"]:
        text += f". A minimal suite of {summary['kept']:,} keeps the coverage"
    return f"{text}."


def controls_table(summaries: Sequence[View], *, key: str, title: str) -> Table:
    """The suite beside its controls, as means over the searches in `summaries`."""
    first = summaries[0]
    names = list(first["coverage"])
    suites = {f"{first['mutator']} mutants": [{**each, "inputs": each["tests"]} for each in summaries]}
    for control in first["controls"]:
        suites[control] = [each["controls"][control] for each in summaries if each["controls"]]
    rows: list[Row] = []
    for name, repeats in suites.items():
        row: Row = {"Suite": name, "Inputs": (mean_of(each["inputs"] for each in repeats), ",.0f")}
        row |= {n.upper(): mean_of(each["coverage"][n] for each in repeats) for n in names}
        rows.append(row | {"Adversarial": mean_of(each["adversarial_rate"] for each in repeats)})
    rows.append({"Suite": "ceiling", **{name.upper(): first["criteria"][name]["ceiling"] for name in names}})
    means = (
        f"Means of {len(summaries)} searches, with the thresholds of the first named here. "
        if len(summaries) > 1
        else ""
    )
    calibrated = ". ".join(f"{name.upper()}: {describe_settings(first['criteria'][name])}" for name in names)
    caption = f"{means}A random control has the seed and the distance of each mutant. {calibrated}."
    return table(key, title, rows, caption, format=".1%")


def search_blocks(view: View, *, prefix: str, only: Sequence[str] = ()) -> Iterator[Block]:
    """Coverage against tests, hits a condition, adversarial tests against radius, and example pairs."""
    if not view["summary"]["tests"]:
        return
    names = [name for name in view["curves"] if not only or name in only]
    curves = (Series(name=name.upper(), x=view["tests"], y=view["curves"][name]) for name in names)
    title = "Coverage against tests"
    yield chart(f"{prefix}-coverage", title, "Tests", "Coverage", curves, NOT_ROBUSTNESS, log_x=True)
    for group, condition in _HIT_CHARTS.items():
        if shown := {name: view["hits"][name] for name in group if name in names and name in view["hits"]}:
            yield _hits(shown, f"{prefix}-hits-{group[0]}", condition)
    yield _radius(view, f"{prefix}-radius")
    if examples := [Example(**pair) for pair in view["pairs"]]:
        title = "Seeds and their adversarial mutants"
        caption = "With the model's answers on the seed and on the mutant, and their distance."
        yield Gallery(key=f"{prefix}-pairs", title=title, caption=caption, examples=examples)


def _hits(hits: Mapping[str, View], key: str, condition: str) -> Chart:
    numeric = all(label.isdigit() for found in hits.values() for label in found["labels"])
    counts = [
        Series(
            name=name.upper(),
            x=[*map(float, found["labels"])] if numeric else found["labels"],
            y=found["counts"],
        )
        for name, found in hits.items()
    ]
    title, unit = f"Hits for each {condition}", condition.split()[0].capitalize()
    mark = "bar" if len(counts[0].y) <= 64 else "line"
    return chart(key, title, unit, "Tests", counts, "How many tests meet each condition.", mark=mark)


def _radius(view: View, key: str) -> Chart:
    summary = view["summary"]
    lines = [Series(name="within the radius", x=view["radii"], y=view["within"])]
    caption = (
        f"Adversarial: {summary['adversarial']:,} of {counted(summary['tests'], 'test')}. The area under the "
        f"curve is {summary['area']:.4f} of tests × radius"
    )
    if counts := view["pulled_back"]:
        points = {summary["radius"] * part / (len(counts) - 1): count for part, count in enumerate(counts)}
        lines.append(series("when pulled back to the radius", points))
        caption += f", and {summary['area_pulled_back']:.4f} when each test is pulled back to each radius"
    caption += ". Between models under the same mutator and radius, lower is more robust."
    title, unit = "Adversarial tests against radius", f"Radius ({view['distance']})"
    return chart(key, title, unit, "Adversarial tests", lines, caption)
