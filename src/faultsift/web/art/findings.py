"""An experiment's results as the report's tables and charts."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from scipy.special import stdtrit

from faultsift.art.mutation.results import BAND, main_budgets
from faultsift.art.simulation import Result
from faultsift.core.wording import counted
from faultsift.reporting.cells import show
from faultsift.reporting.section import Block, Cell, Chart, Row, chart, mark_best, series, table
from faultsift.web.art.experiment import Outcome


class Headline(NamedTuple):
    title: str
    value: str
    detail: str


def headlines(outcome: Outcome) -> list[Headline]:
    """The main figures of a single result, or else the best algorithm for each pattern."""
    results = [Result(**result) for result in outcome.simulation]
    if len(results) > 1:
        return [_winner(rivals) for rivals in _by_pattern(results).values() if len(rivals) > 1]
    (result,) = results
    measure, ratio = show(_f_measure(result), ",.1f"), show(_f_ratio(result), ".3f")
    figures = [
        Headline("F-measure", measure.text, measure.interval),
        Headline("F-ratio", ratio.text, ratio.interval),
        Headline("Time", f"{1000 * result.seconds:,.3f} ms", "a run"),
    ]
    if (mutation := outcome.mutation) and mutation["killed"]:
        rate, tests = mutation["algorithms"][0]["kill_rates"][-1], mutation["budgets"][-1]
        figures.append(
            Headline("Kill rate", f"{rate:.1%}", f"in {counted(tests, 'test')} of {mutation['program']}")
        )
    return figures


def simulation_blocks(outcome: Outcome) -> Iterator[Block]:
    results = [Result(**result) for result in outcome.simulation]
    first, capped = results[0], sum(result.capped for result in results)
    yield table(
        "simulation",
        f"{counted(first.runs, 'run')} in dimension {first.dimension} at failure rate {first.failure_rate:g}",
        [
            _row(rivals[place], ratio)
            for rivals in _by_pattern(results).values()
            for place, ratio in mark_best(dict(enumerate(map(_f_ratio, rivals))), lowest=True).items()
        ],
        "The F-measure is the number of tests up to the first failure. The F-ratio compares that with random "
        "testing's, so lower is better; 1 is no gain. Intervals are 95 %. E is the failures in "
        f"{counted(first.tests, 'test')}, and P the chance of any."
        + (f" The cap stands in for {counted(capped, 'run')} that found nothing." if capped else ""),
    )
    if len(results) > 1:
        yield _bars("f-ratio", "F-ratio", "F-ratio", results, _f_ratio)
        yield _bars("time", "Time", "Milliseconds a run", results, lambda r: Cell(value=1000 * r.seconds))


def mutation_blocks(outcome: Outcome) -> Iterator[Block]:
    if (mutation := outcome.mutation) is None or not mutation["killed"]:
        return
    budgets, rows = mutation["budgets"], mutation["algorithms"]
    rates = {row["algorithm"]: dict(zip(budgets, row["kill_rates"], strict=True)) for row in rows}
    ratios = {
        row["algorithm"]: _interval(row["f_ratio"], row["f_ratio_se"], mutation["runs"]) for row in rows
    }
    shown = main_budgets(budgets)
    columns = {f"{n:,}": mark_best({name: rates[name][n] for name in rates}) for n in shown}
    marked = mark_best(ratios, lowest=True)
    yield table(
        "kills",
        f"Kill rate on {mutation['program']}, by the number of tests",
        [
            {"Algorithm": name, **{n: (columns[n][name], ".1%") for n in columns}, "F-ratio": marked[name]}
            for name in rates
        ],
        f"The share of {counted(mutation['killed'], 'killable mutant')}, "
        f"over {counted(mutation['runs'], 'run')}, leaving out "
        f"{counted(mutation['possibly_equivalent'], 'possibly equivalent one')}. The F-ratio is on the "
        f"{mutation['in_band']:,} with a failure rate from {BAND[0]:g} to {BAND[1]:g}.",
    )
    curves = [series(name, points) for name, points in rates.items()]
    yield chart("kill-rates", "Kill rate against budget", "Tests", "Kill rate", curves, log_x=True)


def _by_pattern(results: list[Result]) -> dict[str, list[Result]]:
    return {r.pattern: [rival for rival in results if rival.pattern == r.pattern] for r in results}


def _winner(rivals: list[Result]) -> Headline:
    best, second = sorted(rivals, key=lambda result: result.f_ratio)[:2]
    ours, theirs = _f_ratio(best), _f_ratio(second)
    clear = ours.high is not None and theirs.low is not None and ours.high < theirs.low
    detail = (
        f"F-ratio {best.f_ratio:.3f}, {'clearly' if clear else 'not clearly'} ahead of {second.algorithm}"
    )
    return Headline(f"Best on the {best.pattern} pattern", best.algorithm, detail)


def _row(result: Result, ratio: Cell | None) -> Row:
    return {
        "Algorithm": result.algorithm,
        "Pattern": result.pattern,
        "F-ratio": ratio,
        "F-measure": (_f_measure(result), ",.1f"),
        "E": (result.e_measure, ".2f"),
        "P": (result.p_measure, ".2f"),
        "ms a run": (1000 * result.seconds, ",.3f"),
    }


def _bars(key: str, title: str, unit: str, results: list[Result], measure: Callable[[Result], Cell]) -> Chart:
    bars = [
        series(pattern, {result.algorithm: measure(result) for result in rivals})
        for pattern, rivals in _by_pattern(results).items()
    ]
    return chart(key, title, "Algorithm", unit, bars, mark="bar")


def _f_ratio(result: Result) -> Cell:
    return _interval(result.f_ratio, result.f_ratio_se, result.sequences)


def _f_measure(result: Result) -> Cell:
    error = None if result.f_ratio_se is None else result.f_ratio_se / result.failure_rate
    return _interval(result.f_measure, error, result.sequences)


def _interval(value: float | None, error: float | None, samples: int) -> Cell:
    """Student's 95 % interval, for a measure that is never negative."""
    if value is None:
        return Cell(status="undefined")
    if error is None:
        return Cell(value=value)
    half = float(stdtrit(samples - 1, 0.975)) * error
    return Cell(value=value, low=max(value - half, 0), high=value + half)
