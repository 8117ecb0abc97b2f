"""The docs' pages of published figures: ``python -m faultsift.reporting.markdown DOCS``."""

import sys
from collections.abc import Iterator
from pathlib import Path

from faultsift.core.files import read_json, write_text
from faultsift.reporting.build import table
from faultsift.reporting.claims import claim_tables, finding
from faultsift.reporting.published import Published
from faultsift.reporting.section import Table
from faultsift.reporting.tables import markdown_text, to_markdown
from faultsift.reporting.terms import TERMS, terms_in, words_of

_ORDER = ("strong", "sift", "leaderboard", "drt", "deeprank", "repair", "lstm", "structure", "art")

_RESULTS = """\
# Results

What each study found. Its own page has the tables, the stand-ins and the limits, and names the commit that
was measured. `make publish` draws these pages from the files in [results/](results/), which it makes from a
run of the `full` preset. That run's report has the plots and the remaining tables."""

_PERFORMANCE = """\
# Performance

Each figure is a ratio to a peer measured in the same run, or a bound that we set ourselves. `make bench`
prints them all, `python -m benchmarks.NAME` one group, and `make bench FLAGS=--publish` rewrites this page.
None uses a GPU, and ratios of times can move by a third between processors. `audit` and `deciding` were
given published models' outputs through `FAULTSIFT_POOLS`, and `suspects` the files that its help names.
Without those, the first two make up their pools and the last is skipped. `metrics` was given public data
through `FAULTSIFT_DATA`, and makes up its pools without it."""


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
    findings = [part for page, study in studies.items() for part in _finding(page, study)]
    benchmarks = [
        part for path in sorted((docs / "results/performance").glob("*.json")) for part in _benchmark(path)
    ]
    pages = {
        "results.md": [
            _RESULTS,
            *findings,
            *_terms(" ".join(finding(each.section) for each in studies.values())),
        ]
    }
    pages |= {page: list(_study(study)) for page, study in studies.items()}
    pages["performance.md"] = [_PERFORMANCE, *benchmarks]
    return {page: "\n\n".join(parts) + "\n" for page, parts in pages.items()}


def _finding(page: str, published: Published) -> Iterator[str]:
    yield f"## [{markdown_text(published.section.title)}]({page})"
    if published.section.source:
        yield f"*{markdown_text(published.section.source)}*"
    yield markdown_text(finding(published.section) or published.section.summary)


def _terms(text: str) -> Iterator[str]:
    if terms := terms_in(text):
        yield "## Terms"
        yield "\n".join(f"- **{markdown_text(term)}**: {markdown_text(TERMS[term])}" for term in terms)


def _study(published: Published) -> Iterator[str]:
    section = published.section
    yield f"# {markdown_text(section.title)}"
    if section.source:
        yield f"*{markdown_text(section.source)}*"
    yield from filter(None, map(markdown_text, (finding(section), section.summary)))
    yield f"Made by the preset `{published.preset}` at commit `{published.commit}`."
    yield (
        "Brackets hold 95 % intervals. One from a few seeds or data sets is wide, and may pass the limits of "
        "its measure. The other studies are listed in [Results](../results.md)."
    )
    if section.notes:
        yield "Stand-ins and limits:"
        yield "\n".join(f"- {markdown_text(note)}" for note in section.notes)
    yield from _terms(words_of(section))
    for title, rows, caption in claim_tables(section):
        yield from (f"## {title}", to_markdown(table("claims", "", rows)), caption)
    for block in section.blocks:
        if isinstance(block, Table):
            heading = block.title if block.tab in block.title else f"{block.tab}: {block.title}"
            yield from filter(None, (f"## {markdown_text(heading)}", markdown_text(block.caption)))
            yield to_markdown(block)


def _benchmark(path: Path) -> Iterator[str]:
    group = read_json(path)
    rows = (
        {
            "What": figure["what"],
            "Measured": f"{format_figure(figure['value'])} {figure['unit']}",
            "Target": f"{figure['bound']} {figure['target']:,g}" + ("" if figure["met"] else ": missed"),
            "Method": figure["method"],
        }
        for figure in group["figures"]
    )
    yield f"## {markdown_text(group['title'])} (`{path.stem}`)"
    yield f"Measured on {markdown_text(group['machine'])}."
    yield to_markdown(table("figures", "", rows))


def format_figure(value: float) -> str:
    """Three significant digits, and no exponent for large values."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    print(*write_pages(Path(sys.argv[1])), sep="\n")
