"""The report: one HTML file that needs nothing else."""

import importlib.util
import platform
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from faultsift import __version__
from faultsift.reporting.cells import shown_rows, text_columns
from faultsift.reporting.claims import claim_tables, finding
from faultsift.reporting.section import HEADLINE, Block, Chart, Section
from faultsift.reporting.terms import TERMS, terms_in, words_of

STATIC = Path(__file__).with_name("static")

_LIBRARIES = (
    *("numpy", "scipy", "scikit-learn", "numba", "pyarrow", "torch", "transformers"),
    *("xgboost", "xgboost-cpu", "onnxruntime", "rdkit", "snakemake"),
)


def render_report(sections: Sequence[Section], *, title: str, subtitle: str) -> str:
    """The page. All text in `sections` is escaped."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        shown_rows=shown_rows, text_columns=text_columns, grouped=_grouped, inline=_inline
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    findings = {section.key: finding(section) for section in sections}
    headline = next(
        (block for section in sections for block in section.blocks if block.key == HEADLINE), None
    )
    opening = " ".join(section.finding for section in sections if section.spell_out)
    opening += f" {headline.title} {headline.caption}" if headline else ""
    if isinstance(headline, Chart):
        opening = " ".join([opening, headline.y_title, *(each.name for each in headline.series)])
    return environment.get_template("report.html").render(
        sections=sections,
        title=title,
        subtitle=subtitle,
        versions=library_versions(),
        findings=findings,
        headline=headline,
        terms=_first_uses([opening, *map(words_of, sections)]),
        claim_tables=claim_tables,
        static=STATIC,
        plotly=plotly_script(),
    )


def library_versions() -> dict[str, str]:
    """The versions of the libraries that decide a result."""
    versions = {"python": platform.python_version(), "faultsift": __version__}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions


def plotly_script() -> Path:
    """The slim wheel's copy of plotly.js, or the plotly package's, without the cost of importing that."""
    if (own := STATIC / "plotly.min.js").exists():
        return own
    spec = importlib.util.find_spec("plotly")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).with_name("package_data") / "plotly.min.js"


def _first_uses(parts: Sequence[str]) -> list[dict[str, str]]:
    """For each part of a page, the terms that it is the first to use, with their meanings."""
    unexplained = dict(TERMS)
    return [{term: unexplained.pop(term) for term in terms_in(part) if term in unexplained} for part in parts]


def _inline(path: Path) -> Markup:
    return Markup(path.read_text(encoding="utf-8"))


def _grouped(blocks: Sequence[Block]) -> list[dict[str, list[Block]]]:
    """Runs of neighbouring blocks, by tab. A run without tabs has the one key ``""``."""
    groups = []
    for _, run in groupby(blocks, key=lambda block: bool(block.tab)):
        tabs: dict[str, list[Block]] = {}
        for block in run:
            tabs.setdefault(block.tab, []).append(block)
        groups.append(tabs)
    return groups
