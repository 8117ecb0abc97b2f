"""The report's blocks on the coverage of the training set, and of a test set as attacks are added."""

from collections.abc import Iterator, Mapping

from faultsift.reporting.section import Block, Row, Table, chart, series, table
from faultsift.studies.coverage_value import criterion_title
from faultsift.studies.findings import SHARE, SIZE, Findings, Limits, mean_of
from faultsift.studies.structure import paper
from faultsift.studies.structure.params import GROWTH, LAYERS, RULES, TEST


def limits_of(measure: str) -> Limits:
    """Tests can add more new states than the training set has. Every other measure is a share."""
    return SIZE if measure.startswith("tnmlnc") else SHARE


def training_set_blocks(findings: Findings) -> Iterator[Block]:
    growth, lines = findings.where(pool=GROWTH), []
    for name, label in (("nac", "NC"), ("mlnc", "MLNC")):
        own = {subject: found.each("images", name) for subject, found in growth.by("subject").items()}
        sizes = list(growth.by("images"))
        lines.append(series(f"{label}, mean", {n: mean_of(each[n] for each in own.values()) for n in sizes}))
        lines += (series(f"{label}, {subject}", points, style="hidden") for subject, points in own.items())
        ends = dict(zip((sizes[0], sizes[-1]), paper.GROWTH[name], strict=True))
        lines.append(series(f"{label}, the paper's ends", ends, style="guide"))
    title = "NC against MLNC as the training set grows"
    caption = "The paper's lines join its first and last figures. The legend adds each subject."
    yield chart("growth", title, "Training images", "Coverage", lines, caption)

    rows: Iterator[Row] = (
        {"Subject": subject, "Layer": layer, "Neurons": (found.mean("neurons"), ",.0f")}
        | {"MLNC": found.cell("mlnc", SHARE), "Ceiling": found.cell("ceiling", SHARE)}
        for (subject, layer), found in findings.where(pool=LAYERS).by("subject", "method").items()
    )
    caption = "Scaling leaves one neuron active and one not, so two states of each layer are out of reach."
    yield table("layers", "MLNC of the training set, by layer", rows, caption, format=".1%", publish=False)

    rows = (
        {"A neuron is a": rule, "Subject": subject}
        | {f"{size:,} images": each.cell("mlnc", SHARE) for size, each in found.by("images").items()}
        for rule, by_rule in findings.where(pool=RULES).by("method").items()
        for subject, found in by_rule.by("subject").items()
    )
    caption = "The paper gives no rule, and the figure depends on it. The scaled channel is our default."
    yield table(
        "rules", "MLNC under other rules for an active neuron", rows, caption, format=".1%", publish=False
    )


def sensitivity_blocks(findings: Findings, models: Mapping[str, str | None]) -> Iterator[Block]:
    """`models` gives the paper's model that each subject is compared with."""
    attacks = list(findings.where(measure="success").by("method"))
    test = findings.where(pool=TEST).by("subject")
    if tuple(attacks) == paper.ATTACKS and any(models.values()):
        yield _beside_paper(test, models)
    yield from (_cumulative(subject, found, attacks, models[subject]) for subject, found in test.items())
    yield from (_alone(subject, found, attacks) for subject, found in test.items())
    rows = (
        {"Subject": subject, "Test accuracy": (found.cell("accuracy", SHARE), ".2%")}
        | {title: found.cell("success", SHARE, **added) for title, added in _beside_noise(attacks).items()}
        for subject, found in findings.by("subject").items()
    )
    caption = "The share of the correctly classified images that each attack, and its noise, made wrong."
    title = "How often the added inputs are faults"
    yield table("attack-success", title, rows, caption, format=".1%", publish=False)


def _beside_paper(test: Mapping[str, Findings], models: Mapping[str, str | None]) -> Table:
    def after(subject: str, name: str, added: str) -> float | None:
        return test[subject].mean(name, method=paper.ATTACKS[-1], setting=f"added={added},cumulative")

    rows = (
        {"Subject": subject, "Criterion": name.upper()}
        | {"Test set": test[subject].mean(name, method=""), "Test set, paper": theirs[0]}
        | {"With attacks": after(subject, name, "attack"), "With attacks, paper": theirs[-1]}
        | {"With noise": after(subject, name, "noise")}
        for subject in test
        for name, theirs in paper.SENSITIVITY.get(models[subject] or "", {}).items()
    )
    caption = (
        "Coverage of the test set, and with all four attacks added. The noise is a control of their size."
    )
    return table("attacks", "Coverage under attack, beside the paper's Table 2", rows, caption, format=".1%")


def _cumulative(subject: str, test: Findings, attacks: list[str], model: str | None) -> Table:
    published = paper.SENSITIVITY[model] if model and tuple(attacks) == paper.ATTACKS else {}
    steps = {
        "Test set": ("", ""),
        **{f"+ {name.upper()}": (name, "added=attack,cumulative") for name in attacks},
    }
    steps |= {
        f"All as {control}": (attacks[-1], f"added={control},cumulative") for control in ("noise", "clean")
    }
    rows: list[Row] = []
    for name, found in test.by("measure").items():
        cells = {
            title: found.cell(name, limits_of(name), method=method, setting=s)
            for title, (method, s) in steps.items()
        }
        rows.append({"Criterion": criterion_title(name), **cells})
        if name in published:
            theirs = dict(zip(steps, published[name], strict=False))
            rows.append({"Criterion": f"{name.upper()}, the paper's", **theirs})
    title = f"The criteria as attacks are added in turn: {subject}"
    caption = (
        "The last two columns are controls for the last step: every attack is replaced by noise of the same "
        "size, or by as many unused clean images. Some of the paper's rows fall, which the coverage of a "
        "growing suite cannot do. By position, every value of a channel is a neuron, active above 0."
    )
    return table(f"cumulative-{subject}", title, rows, caption, format=".1%", tab=subject, publish=False)


def _alone(subject: str, test: Findings, attacks: list[str]) -> Table:
    def gain(name: str, method: str, added: str) -> float:
        after = test.mean(name, method=method, setting=f"added={added},alone")
        return 100 * ((after or 0) - (test.mean(name, method="") or 0))

    steps = _beside_noise(attacks) | {"Clean": {"method": attacks[0], "added": "clean"}}
    rows = (
        {"Criterion": criterion_title(name), **{title: gain(name, **step) for title, step in steps.items()}}
        for name in test.by("measure")
    )
    title = f"Points gained from one attack at a time: {subject}"
    caption = "Each column adds its inputs alone to the test set. Noise is as large as its attack."
    return table(f"alone-{subject}", title, rows, caption, format=".1f", tab=subject, publish=False)


def _beside_noise(attacks: list[str]) -> dict[str, dict[str, str]]:
    """Each attack and its noise, by the title of its column."""
    versions = {"": "attack", " noise": "noise"}
    return {
        name.upper() + end: {"method": name, "added": v} for name in attacks for end, v in versions.items()
    }
