"""The docs' pages of published figures: ``python -m faultsift.reporting.markdown DOCS``."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from faultsift.core.files import read_json, write_text
from faultsift.reporting.claims import RULE, claim_tables, finding, joined
from faultsift.reporting.published import Published
from faultsift.reporting.section import Table, table
from faultsift.reporting.tables import markdown_text, to_markdown
from faultsift.reporting.terms import TERMS, terms_in, words_of

_ORDER = ("strong", "sift", "leaderboard", "drt", "deeprank", "repair", "lstm", "structure", "art")

_ESTIMATES = (
    *("audit", "metrics", "deciding", "gate", "judging", "detection", "opinions"),
    *("slices", "steering", "confirming", "failure_modes", "suspects", "matching"),
)
"""The benchmarks that measure how often faultsift is right, in the order of their page."""

_RESULTS_OPENING = """\
# Results

This page says what each study found.
A study's own page has its tables and its limits.
`make publish` writes these pages from a run of the preset `full`.
Brackets hold 95 % intervals.
That run's report adds the plots, and further tables and intervals.
Other pages measure [speed and memory](performance.md), and [the estimates' accuracy](estimates.md)."""

_PERFORMANCE_OPENING = """\
# Performance

This page gives speed and memory, most often as a ratio to a peer that was measured in the same run.
Nothing here uses a GPU.
Ratios of times can move by a third between processors.
`python -m benchmarks.NAME` runs one group, and prints its raw readings too.
`make bench FLAGS=--publish` runs them all, and rewrites this page and [Estimates](estimates.md)."""

_ESTIMATES_OPENING = """\
# Estimates

This page shows how far intervals, gates and searches can be trusted.
Most figures come from simulated labelling of pools whose truth is known.
`python -m benchmarks.NAME` runs one group, and prints its figures for each pool too.

- An interval *holds* if the truth lies inside it.
- A *watched* interval stays valid however often it is looked at. Gates use those.
- A *plain sample* is a uniform random one. Clopper-Pearson's is the exact interval for it.

`audit` and `deciding` use published models' outputs: two on CIFAR-10, and one each on IMDB, MNIST and
20 Newsgroups.
`make bench MIRROR=FOLDER` names the folder with the public data."""


def write_pages(docs: Path) -> list[Path]:
    pages = {docs / name: text for name, text in pages_for(docs).items()}
    for path, text in pages.items():
        write_text(path, text)
    return list(pages)


def pages_for(docs: Path) -> dict[str, str]:
    """The text of each page, by file name."""
    files = sorted(
        (docs / "results").glob("*.json"), key=lambda path: ([*_ORDER, path.stem].index(path.stem), path)
    )
    studies = {f"results/{path.stem}.md": Published.load(path) for path in files}
    uses = [terms_in(words_of(each.section)) for each in studies.values()]
    findings = terms_in(" ".join(finding(each.section) for each in studies.values()))
    shared = [term for term in TERMS if term in findings or sum(term in each for each in uses) > 1]
    pages = {"results.md": [*_results(studies, shared)]}
    pages |= {page: [*_study(study, shared)] for page, study in studies.items()}

    groups = {path.stem: read_json(path) for path in sorted((docs / "results/performance").glob("*.json"))}
    estimates = {name: groups.pop(name) for name in _ESTIMATES if name in groups}
    pages["performance.md"] = [_PERFORMANCE_OPENING, *_benchmarks(groups)]
    pages["estimates.md"] = [_ESTIMATES_OPENING, *_benchmarks(estimates)]
    return {page: "\n\n".join(filter(None, parts)) + "\n" for page, parts in pages.items()}


def _prose(text: str, indent: str = "") -> str:
    """A sentence to a line, so that a diff shows which one changed."""
    return re.sub(r"(?<=[.?]) (?=[A-Z])", f"\n{indent}", markdown_text(text))


def _bullets(texts: Iterable[str]) -> str:
    return "\n".join(f"- {_prose(text, '  ')}" for text in texts)


def _results(studies: Mapping[str, Published], terms: Collection[str]) -> Iterator[str]:
    yield _RESULTS_OPENING
    for page, study in studies.items():
        yield f"## {markdown_text(study.section.title)}"
        yield f"{_prose(finding(study.section))}\n[More]({page})"
    yield from ("## Verdicts", _prose(RULE), *_terms(terms))


def _terms(terms: Collection[str]) -> Iterator[str]:
    if terms:
        yield "## Terms"
        yield "\n".join(f"- **{markdown_text(term)}**: {markdown_text(TERMS[term])}" for term in terms)


def _study(published: Published, explained: Collection[str]) -> Iterator[str]:
    section = published.section
    yield f"# {markdown_text(section.title)}"
    if section.source:
        yield f"*{markdown_text(section.source)}*"
    yield _prose(section.summary)
    yield (
        "[Results](../results.md) has the main finding, and explains the [terms](../results.md#terms).\n"
        f"Measured with the preset `{published.preset}` at commit `{published.commit}`."
    )
    if section.more_findings:
        yield from ("## Further findings", _bullets(section.more_findings))
    for title, rows, caption in claim_tables(section):
        yield f"## {title}"
        yield "Each is judged by [one rule](../results.md#verdicts)." if caption == RULE else caption
        yield to_markdown(table("claims", "", rows))
    for block in section.blocks:
        if isinstance(block, Table):
            heading = block.title if block.tab in block.title else f"{block.tab}: {block.title}"
            yield from (f"## {markdown_text(heading)}", _prose(block.caption), to_markdown(block))
    if section.notes:
        yield from ("## Stand-ins and limits", _bullets(section.notes))
    yield from _terms([term for term in terms_in(words_of(section)) if term not in explained])


def _benchmarks(groups: Mapping[str, Any]) -> Iterator[str]:
    if machines := dict.fromkeys(group["machine"] for group in groups.values()):
        yield f"Measured on {markdown_text(joined(machines))}."
    for name, group in groups.items():
        methods = [figure["method"] for figure in group["figures"]]
        rows = (
            {
                "What": figure["what"],
                "Measured": f"{format_figure(figure['value'])} {figure['unit']}",
                "Method": "As above." if figure["method"] == above else figure["method"],
            }
            for figure, above in zip(group["figures"], ["", *methods], strict=False)
        )
        yield f"## {markdown_text(group['title'])} (`{name}`)"
        yield to_markdown(table("figures", "", rows))


def format_figure(value: float) -> str:
    """Three significant digits, and no exponent for large values or for rounding's leavings."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 9) + 0:.3g}"


if __name__ == "__main__":
    print(*write_pages(Path(sys.argv[1])), sep="\n")
