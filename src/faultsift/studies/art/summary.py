"""The last stage: the report's section, and the files that users take away."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from faultsift.art.mutation.results import main_budgets
from faultsift.art.simulation import Result
from faultsift.art.summary import SUMMARY_FILE, write_summary
from faultsift.core.files import read_json
from faultsift.core.jobs import JobContext
from faultsift.core.wording import counted
from faultsift.outputs.exchange.export import write_csv
from faultsift.reporting.section import Chart, Row, Section, Series, Table, chart, mark_best, series, table
from faultsift.studies.art import mutate, simulate, thesis
from faultsift.studies.art.claims import claims, finding, questions
from faultsift.studies.art.provenance import PROVENANCE, SOURCES
from faultsift.studies.art.ratios import MeanRatio, mean_ratio, mutant_ratio, with_interval
from faultsift.studies.findings import Findings, Measurement, save_section

Program = Mapping[str, Any]
"""A `MutationResult.summary`."""

_MEASURES = (
    "f_measure",
    "f_ratio",
    "f_ratio_se",
    "f_ratio_sd",
    "e_measure",
    "p_measure",
    "capped",
    "seconds",
)
_SHOWN = ("fscs", "rrt", "inverted-fscs", "bisection", "quasi-random", "dmart")


def run(context: JobContext) -> None:
    algorithms, settings = context.params["algorithms"], context.params["study"]["mutation"]
    parts = [read_json(context.inputs[name] / simulate.RESULT_FILE) for name in context.params["groups"]]
    results = [Result(**result) for part in parts for result in part["results"]]
    results.sort(key=lambda result: algorithms.index(result.algorithm))
    points = {name: tests for part in parts for name, tests in part["points"].items()}
    folders = dict.fromkeys(context.inputs[f"mutation/{name}"] for name in settings["programs"])
    programs = [read_json(folder / mutate.RESULT_FILE) for folder in folders]
    simulated, mutated = Findings(_simulated(results)), Findings(_mutated(programs))

    section = Section(
        key="art",
        title="Adaptive random testing",
        summary="Adaptive random testing spreads its tests evenly, to find a failure sooner than random "
        "tests do. We try it on simulated regions of failure, and on mutants: numerical programs with one "
        "planted fault.",
        finding=finding(simulated, mutated),
        source=thesis.SOURCE,
        notes=[
            "The thesis spells out three of its 18 algorithms, and we found none of its code. One table "
            "says which of our rules were checked against a source. The others decide none of its claims.",
            "θ is the failure rate: the share of all inputs that fail. They form one cube (a block), a "
            "slanted band (a strip) or 25 small cubes (points), in d dimensions. The way that strips are "
            "drawn is ours.",
        ],
        claims=[*claims(simulated)],
        questions=[*questions(simulated, mutated)],
        blocks=[
            _overview(simulated, results[0]),
            *_ratio_charts(simulated),
            *_beside_thesis(results),
            *_provenance(algorithms),
            *_time_charts(simulated),
            *(_plane(number, name, points[name]) for number, name in enumerate(algorithms, 1)),
            *(_every_setting(number, name, results) for number, name in enumerate(algorithms, 1)),
        ],
        metrics={name: _metrics(simulated, mutated, name) for name in algorithms},
    )
    write_summary(context.out / "files" / SUMMARY_FILE, results)
    if programs:
        section.blocks += [_kills(mutated, programs[0]), *_kill_curves(mutated), _programs(mutated, programs)]
        section.notes.append(
            f"A mutant is possibly equivalent if none of {settings['samples']:,} uniform inputs kills it (θ "
            f"< {3 / settings['samples']:.2g} at 95%). The run's mutants.csv lists them all. One program's "
            "mutants share few failure regions, so its F-ratios depend on where those happen to lie."
        )
        rows = [{"program": each["program"], **mutant} for each in programs for mutant in each["mutants"]]
        write_csv(context.out / "files/mutants.csv", {name: [row[name] for row in rows] for name in rows[0]})
    save_section(context, Findings([*simulated.measurements, *mutated.measurements]), section)


def _simulated(results: Sequence[Result]) -> Iterator[Measurement]:
    for result in results:
        setting = f"dimension={result.dimension},failure-rate={result.failure_rate},pattern={result.pattern}"
        for measure in _MEASURES:
            yield Measurement(measure, getattr(result, measure), method=result.algorithm, setting=setting)


def _mutated(programs: Sequence[Program]) -> Iterator[Measurement]:
    for program in programs:
        for row in program["algorithms"]:
            place = {"subject": program["program"], "method": row["algorithm"]}
            yield from (Measurement(name, row[name], **place) for name in ("f_ratio", "f_ratio_se"))
            for budget, rate in zip(program["budgets"], row["kill_rates"] or (), strict=False):
                yield Measurement("kill_rate", rate, setting=f"budget={budget}", **place)


def _metrics(simulated: Findings, mutated: Findings, name: str) -> dict[str, float]:
    ratios = simulated.each("pattern", "f_ratio", method=name)
    if (on_mutants := mutant_ratio(mutated, method=name).value) is not None:
        ratios["mutants"] = on_mutants
    return {f"f_ratio_{where}": round(ratio, 4) for where, ratio in ratios.items()}


def _ratios(found: Findings) -> Row:
    return {name: with_interval(mean_ratio(each)) for name, each in found.by("method").items()}


def _overview(simulated: Findings, first: Result) -> Table:
    rows: dict[str, Row] = {name: {"Algorithm": name} for name in simulated.by("method")}
    for pattern, by_pattern in simulated.by("pattern").items():
        for dimension, found in by_pattern.by("dimension").items():
            for name, cell in mark_best(_ratios(found), lowest=True).items():
                rows[name][f"{pattern}, d = {dimension}"] = cell
    for (name, dimension), found in simulated.by("method", "dimension").items():
        seconds, tests = (sum(found.values(measure)) for measure in ("seconds", "f_measure"))
        rows[name][f"µs, d = {dimension}"] = 1e6 * seconds / tests, ",.1f"
    caption = (
        f"Lower is better. Means over θ = {', '.join(f'{rate:g}' for rate in simulated.by('failure_rate'))}. "
        f"Each setting has {first.runs:,} runs on {first.sequences:,} sequences. In the report, intervals "
        "err on the wide side, and µs is the CPU time to make one test."
    )
    times = [f"µs, d = {dimension}" for dimension in simulated.by("dimension")]
    return table(
        "f-ratios", "F-ratio by algorithm", rows.values(), caption, publish="means", unpublished=times
    )


def _ratio_charts(simulated: Findings) -> Iterator[Chart]:
    title = "F-ratio by algorithm and pattern"
    caption = "Means over the failure rates. Random testing scores 1, and lower is better."
    for d, found in simulated.by("dimension").items():
        bars = (series(pattern, _ratios(each)) for pattern, each in found.by("pattern").items())
        yield chart(f"f-ratio-d{d}", title, "Algorithm", "F-ratio", bars, caption, mark="bar", tab=f"d = {d}")


def _time_charts(simulated: Findings) -> Iterator[Chart]:
    title, unit = "Time by algorithm and pattern", "Milliseconds a run"
    caption = "CPU time to make a run's tests, up to its first failure. Means over the failure rates."
    for d, found in simulated.by("dimension").items():
        bars = (
            series(pattern, {name: 1000 * time for name, time in each.each("method", "seconds").items()})
            for pattern, each in found.by("pattern").items()
        )
        yield chart(f"time-d{d}", title, "Algorithm", unit, bars, caption, mark="bar", tab=f"d = {d}")


def _setting(result: Result) -> Row:
    ratio = with_interval(MeanRatio(result.f_ratio, result.f_ratio_se or 0.0))
    setting = {"d": (result.dimension, ".0f"), "θ": (result.failure_rate, "g"), "Pattern": result.pattern}
    return setting | {"F-ratio": ratio, "ms a run": 1000 * result.seconds}


def _beside_thesis(results: Sequence[Result]) -> Iterator[Table]:
    printed = {("fscs", 2, 0.01, "block"): (thesis.FSCS_F_RATIO, thesis.FSCS_MILLISECONDS)}
    printed |= {("dmart", *setting): figures for setting, figures in thesis.DMART.items()}
    rows = [
        {"Algorithm": r.algorithm, **_setting(r), "F-ratio, thesis": theirs[0], "ms a run, thesis": theirs[1]}
        for r in results
        if (theirs := printed.get((r.algorithm, r.dimension, r.failure_rate, r.pattern)))
    ]
    caption = (
        "Our dmart is a rule of our own, so its rows neither confirm nor refute the thesis. The report adds "
        "times. The thesis names no machine, and their unit is our reading of a cut-off header."
    )
    if rows:
        options: dict[str, Any] = {"publish": "means", "unpublished": ("ms a run", "ms a run, thesis")}
        yield table("beside-the-thesis", "Beside the thesis", rows, caption, **options)


def _provenance(algorithms: Sequence[str]) -> Iterator[Table]:
    names = {spec.partition(":")[0] for spec in algorithms}
    rows = [
        {"Algorithm": name, "Rule": rule, "Compared with": source, "Our own choice": ours or None}
        for name, (rule, source, ours) in PROVENANCE.items()
        if name in names
    ]
    if rows:
        yield table("provenance", "Where each rule comes from", rows, SOURCES)


def _plane(number: int, name: str, points: list[list[float]]) -> Chart:
    x, y = ([round(point[axis], 4) for point in points] for axis in (0, 1))
    title, tests = f"{name}: the first {len(x)} tests", Series(name=name, x=x, y=y)
    return chart(f"points-{number}", title, "x₁", "x₂", [tests], mark="scatter", square=True)


def _every_setting(number: int, name: str, results: Sequence[Result]) -> Table:
    rows = (
        _setting(r)
        | {"F-measure": (r.f_measure, ",.1f"), "E-measure": r.e_measure, "P-measure": r.p_measure}
        | {"Capped": (r.capped, ",.0f")}
        for r in results
        if r.algorithm == name
    )
    caption = (
        "In 1 / θ tests, the E-measure is the mean number of failures and the P-measure the chance of at "
        "least one; random testing scores 1 and 0.63. A capped run took over 50 / θ tests."
    )
    return table(f"grid-{number}", "Every setting", rows, caption, tab=name, publish=False)


def _kills(mutated: Findings, first: Program) -> Table:
    shown = main_budgets(first["budgets"])
    ratios = {name: mutant_ratio(found) for name, found in mutated.by("method").items()}
    rows = (
        {"Algorithm": name, "F-ratio": ratio}
        | {f"Killed by {n:,}": (mutated.mean("kill_rate", method=name, budget=n), ".1%") for n in shown}
        for name, ratio in mark_best(ratios, lowest=True).items()
    )
    caption = (
        f"Means over the programs and domains, of {counted(first['runs'], 'run')} each. Kill rates leave out "
        "possibly equivalent mutants. The F-ratio is over mutants with 0.001 ≤ θ ≤ 0.05, and counts a "
        "function's two domains as one program. Its 95% interval is across programs, if there are several."
    )
    return table("kills", "Mutants killed, by algorithm", rows, caption, publish=False)


def _kill_curves(mutated: Findings) -> Iterator[Chart]:
    title = "Kill rate against budget"
    caption = "The share of the killable mutants. The legend holds the other algorithms."
    names = mutated.by("method")
    styles = {name: "normal" if name in _SHOWN or len(names) <= len(_SHOWN) else "hidden" for name in names}
    styles["random"] = "guide"
    for program, found in mutated.where(measure="kill_rate").by("subject").items():
        curves = (
            series(name, found.each("budget", "kill_rate", method=name), style=styles[name]) for name in names
        )
        yield chart(f"kills-{program}", title, "Tests", "Kill rate", curves, caption, tab=program, log_x=True)


def _programs(mutated: Findings, programs: Sequence[Program]) -> Table:
    names = list(mutated.by("method"))
    shown = [name for name in names if name in ("fscs", "random")] or names[:1]
    counts = {"Killed": "killed", "Possibly equivalent": "possibly_equivalent", "0.001 ≤ θ ≤ 0.05": "in_band"}
    rows = []
    for program in programs:
        row: Row = {"Program": program["program"], "Mutants": (len(program["mutants"]), ",.0f")}
        row |= {title: (program[key], ",.0f") for title, key in counts.items()}
        found = mutated.where(subject=program["program"])
        rows.append(
            row | {f"F-ratio, {name}": with_interval(mean_ratio(found, method=name)) for name in shown}
        )
    return table("programs", "Mutants by program", rows, publish=False)
