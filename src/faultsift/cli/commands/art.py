"""``faultsift art``."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from faultsift.cli.options import Json, Out, Panel, Plugins, Seed, csv_path
from faultsift.cli.printing import print_json, print_table, printable
from faultsift.core.errors import FaultsiftError, describe
from faultsift.core.plugins import load_plugins
from faultsift.core.progress import note, progress

if TYPE_CHECKING:
    from faultsift.art.domain import Axis

PANEL = Panel.MEASURE

Algorithm = Annotated[str, typer.Option("--algorithm", help="An algorithm, with any options: `fscs:k=20`.")]
Algorithms = Annotated[
    list[str] | None,
    typer.Option("--algorithm", help="An algorithm, or `all`. Repeatable.", show_default="fscs and random"),
]
Bounds = Annotated[
    list[str] | None,
    typer.Option("--bounds", help="One axis: `-1:1` is real, `2..300` whole numbers. Repeat it for each."),
]
Target = Annotated[
    str,
    typer.Argument(metavar="FUNCTION", help="A built-in program, `module:function` or `file.py:function`."),
]

command = typer.Typer()


@command.callback(invoke_without_command=True)
def _art(context: typer.Context) -> None:
    """Test numerical code with evenly spread random inputs. Alone in a terminal, it opens a menu.

    Example: faultsift art test bessj --reference scipy.special:jv --atol 1e-8
    """
    if context.invoked_subcommand is None:
        if sys.stdin.isatty():
            menu()
        else:
            print(context.get_help())


@command.command("test")
def check(
    target: Target,
    bounds: Bounds = None,
    reference: Annotated[
        str | None, typer.Option(help="A function that should give the same results, as `module:function`.")
    ] = None,
    predicate: Annotated[
        str | None, typer.Option(help="A function of the result and then the inputs, true if it is right.")
    ] = None,
    algorithm: Algorithm = "fscs",
    budget: Annotated[int, typer.Option(help="The most tests to run.")] = 10_000,
    relative: Annotated[
        float, typer.Option("--rtol", min=0, help="Relative tolerance of the reference.")
    ] = 1e-9,
    absolute: Annotated[
        float, typer.Option("--atol", min=0, help="Absolute tolerance of the reference.")
    ] = 1e-12,
    seed: Seed = 0,
    plugins: Plugins = None,
    json: Json = False,
) -> None:
    """Search for an input on which a function fails. The exit status is 1 if one is found.

    Without a reference or a predicate, it fails when it raises, or returns False or NaN.

    Example: faultsift art test bessj --reference scipy.special:jv --atol 1e-8
    """
    from faultsift.art.domain import format_axis
    from faultsift.art.oracles import oracle
    from faultsift.art.targets import load_program, load_target
    from faultsift.art.testing import find_failure

    load_plugins(plugins)
    with redirect_stdout(sys.stderr):  # the user's code may print
        function, domain = load_target(target, _read_bounds(bounds))
        passes = oracle(
            function,
            len(domain),
            reference=load_program(reference) if reference else None,
            predicate=load_program(predicate) if predicate else None,
            relative=relative,
            absolute=absolute,
        )
        failure = find_failure(passes, domain.axes, algorithm, budget, seed)
    if failure is None:
        if json:
            print_json({"failed": False, "tests": budget, "seed": seed, "algorithm": algorithm})
        else:
            print(f"All {budget:,} tests passed.")
        return

    words = ["faultsift", "art", "test", target, *(f"--bounds={format_axis(axis)}" for axis in domain.axes)]
    words += [f"--reference={reference}", f"--rtol={relative}", f"--atol={absolute}"] if reference else []
    words += [f"--predicate={predicate}"] if predicate else []
    words += [f"--plugin={plugin}" for plugin in plugins or ()]
    repeat = shlex.join([*words, f"--algorithm={algorithm}", f"--seed={seed}", f"--budget={failure.tests}"])
    reason = describe(failure.error) if failure.error else ""
    if json:
        found = {"failed": True, "tests": failure.tests, "seed": seed, "algorithm": algorithm}
        print_json({**found, "point": failure.point, "reason": reason, "repeat": repeat})
    else:
        print(f"Test {failure.tests:,} failed at ({', '.join(map(repr, failure.point))})")
        print(f"{printable(reason)}\nRepeat it with: {repeat}")
    raise typer.Exit(1)


@command.command()
def generate(
    algorithm: Algorithm = "fscs",
    bounds: Bounds = None,
    dimension: Annotated[
        int | None, typer.Option(min=1, max=1000, help="In place of bounds: this many axes from 0 to 1.")
    ] = None,
    count: Annotated[int, typer.Option(help="The number of tests.")] = 100,
    seed: Seed = 0,
    out: Out = None,
    plugins: Plugins = None,
) -> None:
    """Write evenly spread test inputs as CSV, with columns x1, x2, …

    Example: faultsift art generate --bounds 2..300 --bounds -1:1 --count 1000 --out tests.csv
    """
    from faultsift.art import testing
    from faultsift.art.domain import Domain
    from faultsift.outputs.exchange.export import write_csv

    load_plugins(plugins)
    if bool(bounds) == bool(dimension):
        raise FaultsiftError("Give either --bounds for each axis, as in --bounds 0:1, or --dimension.")
    domain = Domain(_read_bounds(bounds) or [(0, 1)] * (dimension or 0))
    columns = domain.columns(testing.generate(algorithm, domain.axes, count, seed=seed))
    write_csv(out, {f"x{number}": values for number, values in enumerate(columns, 1)})


@command.command()
def simulate(
    algorithms: Algorithms = None,
    dimensions: Annotated[
        list[int] | None,
        typer.Option("--dimension", help="The number of axes. Repeatable.", show_default="2"),
    ] = None,
    failure_rates: Annotated[
        list[float] | None,
        typer.Option(
            "--failure-rate", help="The share of inputs that fail. Repeatable.", show_default="0.01"
        ),
    ] = None,
    patterns: Annotated[
        list[str] | None,
        typer.Option("--pattern", help="`block`, `strip` or `point`. Repeatable.", show_default="block"),
    ] = None,
    runs: Annotated[int, typer.Option(help="Failure regions to find in each setting.")] = 1000,
    sequences: Annotated[
        int | None, typer.Option(help="Sequences of tests that share the runs.", show_default="up to 200")
    ] = None,
    tests: Annotated[
        int | None, typer.Option(help="Tests for the E- and P-measure.", show_default="1 / failure rate")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(callback=csv_path, help="Also write a CSV file with the columns of Bao's thesis."),
    ] = None,
    seed: Seed = 0,
    plugins: Plugins = None,
    json: Json = False,
) -> None:
    """Measure how soon algorithms find a simulated failure region.

    An F-ratio of 1 is random testing's, and lower is better.

    Example: faultsift art simulate --algorithm fscs --dimension 2 --failure-rate 0.01 --pattern block
    """
    from faultsift.art.simulation import Setting, Simulation
    from faultsift.art.summary import write_summary

    load_plugins(plugins)
    grid = product(dimensions or [2], failure_rates or [0.01], patterns or ["block"])
    settings = [Setting(*values) for values in dict.fromkeys(grid)]
    simulation = Simulation(_read_algorithms(algorithms), settings, runs, sequences, tests, seed)
    with progress("Simulating", simulation.steps) as advance:
        results = simulation.run(advance)
    if capped := sum(result.capped for result in results):
        note(f"{capped:,} runs found nothing in 50 / θ tests, and count as that many.")
    if json:
        print_json([asdict(result) for result in results])
    else:
        headers = ["algorithm", "pattern", "d", "θ", "F-measure", "F-ratio", "E", "P", "ms a run"]
        rows = [
            [
                result.algorithm,
                result.pattern,
                str(result.dimension),
                f"{result.failure_rate:g}",
                f"{result.f_measure:,.1f}",
                _with_error(result.f_ratio, result.f_ratio_se),
                f"{result.e_measure:.2f}",
                f"{result.p_measure:.2f}",
                f"{1000 * result.seconds:,.3f}",
            ]
            for result in results
        ]
        print_table(headers, rows, left=2)
    if out:
        write_summary(out, results)


@command.command()
def mutate(
    target: Target,
    bounds: Bounds = None,
    algorithms: Algorithms = None,
    runs: Annotated[int, typer.Option(help="Sequences of tests for each algorithm.")] = 30,
    budget: Annotated[int, typer.Option(help="The most tests for which a kill rate is given.")] = 1000,
    samples: Annotated[
        int | None,
        typer.Option(
            help="Inputs for each mutant's failure rate.", show_default="100,000; 10,000 for your own"
        ),
    ] = None,
    timeout: Annotated[
        float, typer.Option(help="Seconds for one call of a mutant of your own function.")
    ] = 2.0,
    seed: Seed = 0,
    plugins: Plugins = None,
    json: Json = False,
) -> None:
    """Measure how soon algorithms kill the mutants of a function.

    Mutants really run, so name only a function that has no side effects.

    Example: faultsift art mutate bessj --algorithm fscs
    """
    from faultsift.art.mutation.experiment import Mutation

    load_plugins(plugins)
    with redirect_stdout(sys.stderr):  # the user's module may print as it loads
        mutation = Mutation(
            target, _read_algorithms(algorithms), _read_bounds(bounds), runs, budget, samples, timeout, seed
        )
    with progress("Testing mutants", mutation.steps) as advance:
        result = mutation.run(advance)
    if json:
        print_json(result.summary())
    else:
        _print_mutants(result.summary())


def _print_mutants(summary: dict[str, Any]) -> None:
    from faultsift.art.mutation.results import main_budgets

    print(
        f"{len(summary['mutants']):,} mutants: {summary['killed']:,} killed, "
        f"{summary['possibly_equivalent']:,} possibly equivalent, {summary['stopped']:,} hung or crashed.\n"
    )
    if summary["killed"]:
        shown = {f"{tests:,}": summary["budgets"].index(tests) for tests in main_budgets(summary["budgets"])}
        rows = [
            [
                row["algorithm"],
                *(f"{row['kill_rates'][at]:.1%}" for at in shown.values()),
                _with_error(row["f_ratio"], row["f_ratio_se"]),
            ]
            for row in summary["algorithms"]
        ]
        title = f"Kill rate by number of tests; F-ratio on the {summary['in_band']:,} with 0.001 ≤ θ ≤ 0.05"
        print_table(["algorithm", *shown, "F-ratio"], rows, title=title)
    for status, title in (("possibly equivalent", "Possibly equivalent"), ("stopped", "Hung or crashed")):
        if mutants := [mutant for mutant in summary["mutants"] if mutant["status"] == status]:
            print()
            rows = [[str(mutant["line"]), mutant["before"], mutant["after"]] for mutant in mutants]
            print_table(["line", "original", "mutant"], rows, title=f"{title}, and left out above", left=3)


@command.command("list")
def listing(plugins: Plugins = None, json: Json = False) -> None:
    """List the algorithms by category, and the built-in programs.

    Example: faultsift art list
    """
    from faultsift.art.base import by_category
    from faultsift.art.domain import format_axis
    from faultsift.art.programs.catalogue import PROGRAMS
    from faultsift.core.options import option_defaults

    load_plugins(plugins)
    algorithms: list[dict[str, Any]] = [
        {
            "name": cls.name,
            "category": category.value,
            "description": cls.description(),
            "citation": cls.citation,
            "options": option_defaults(cls),
        }
        for category, group in by_category().items()
        for cls in group
    ]
    programs: list[dict[str, Any]] = [
        {"name": name, "description": program.description, "bounds": list(map(format_axis, program.bounds))}
        for name, program in PROGRAMS.items()
    ]
    if json:
        print_json({"algorithms": algorithms, "programs": programs})
        return
    rows = [
        [a["name"], a["category"], a["description"], ", ".join(f"{k}={v}" for k, v in a["options"].items())]
        for a in algorithms
    ]
    print_table(["algorithm", "category", "", "options"], rows, left=4)
    print()
    rows = [[p["name"], p["description"], " ".join(p["bounds"])] for p in programs]
    print_table(["program", "", "bounds"], rows, left=3)


def menu() -> None:
    """The menu of Bao's thesis: ask what to simulate, say which command does that, and run it."""
    from faultsift.art.base import by_category
    from faultsift.art.patterns import PATTERNS

    algorithm = "all"
    if _choose("How many algorithms do you want to test?", ["One", "All"]) == 0:
        groups = by_category()
        group = list(groups.values())[_choose("Which category?", [category.value for category in groups])]
        described = [f"{cls.name}: {cls.description()}" for cls in group]
        algorithm = group[_choose("Which algorithm?", described)].name

    dimensions, rates, patterns = [2], [0.01], ["block"]
    settings = [
        "A block of failure rate 0.01 in the plane",
        "The thesis's grid: 2 dimensions × 4 rates × 3 patterns",
    ]
    if _choose("Which failure regions?", settings) == 1:
        dimensions, rates, patterns = [2, 3], [0.01, 0.005, 0.002, 0.001], list(PATTERNS)

    words = [f"--algorithm {algorithm}", *(f"--dimension {dimension}" for dimension in dimensions)]
    words += [f"--failure-rate {rate}" for rate in rates]
    words += [f"--pattern {pattern}" for pattern in patterns]
    print("\nfaultsift art simulate", *words, end="\n\n")
    simulate([algorithm], dimensions, rates, patterns)


def _read_algorithms(specs: list[str] | None) -> list[str]:
    from faultsift.art.base import expand

    return expand(specs or ["fscs", "random"])


def _read_bounds(texts: list[str] | None) -> "list[Axis] | None":
    from faultsift.art.domain import parse_axis

    return [parse_axis(text) for text in texts] if texts else None


def _with_error(value: float | None, error: float | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:.3f}" if error is None else f"{value:.3f} ± {error:.3f}"


def _choose(question: str, choices: Sequence[str]) -> int:
    print(question)
    for number, choice in enumerate(choices, 1):
        print(f"  {number}. {choice}")
    while not 1 <= (answer := typer.prompt("Number", type=int, default=1)) <= len(choices):
        print(f"Give a number from 1 to {len(choices)}.")
    return answer - 1
