"""The files of one run, which take their names from its log."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError, suggest
from faultsift.core.files import atomic_path, check_version, read_json, write_json, write_text
from faultsift.core.guard import check_answers, check_target
from faultsift.core.progress import note

_VERSION = 1


@dataclass(frozen=True)
class RunFiles:
    log: Path

    def __post_init__(self) -> None:
        if self.log.is_dir() or self.log.suffix in (".mat", ".html") or not self.log.name:
            raise FaultsiftError(
                f"{self.log} cannot be the log. Give --output a name such as out/record.txt."
            )

    @property
    def mat(self) -> Path:
        return self.log.with_suffix(".mat")

    @property
    def page(self) -> Path:
        return self.log.with_suffix(".html")

    @property
    def suite(self) -> Path:
        return self.log.with_name(f"{self.log.stem}-suite")

    @property
    def _view(self) -> Path:
        return self.suite / "figures.json"

    def check_writable(self) -> None:
        """Fail now rather than after the search."""
        check_target(self.log)
        if self.log.suffix != ".txt":
            check_answers(self.log)
        with atomic_path(trial := self.log.with_name(f".{self.log.name}.trial")) as partial:
            partial.touch()
        trial.unlink()

    def set_earlier_aside(self) -> None:
        """Move an earlier run's files into a folder of their own, so that none is lost."""
        if earlier := [path for path in (self.log, self.mat, self.page, self.suite) if path.exists()]:
            folders = (
                self.log.with_name(f"{self.log.stem}-earlier-{number}") for number in itertools.count(1)
            )
            folder = next(folder for folder in folders if not folder.exists())
            folder.mkdir()
            for path in earlier:
                path.rename(folder / path.name)
            note(f"Moved the earlier run to {folder}.")

    def save_view(self, view: dict[str, Any], model: str) -> None:
        write_json(self._view, {"version": _VERSION, "model": model, **view})

    def draw(self, only: Sequence[str]) -> None:
        """Write the page from the saved figures, with the charts of `only` these criteria, or of all."""
        from faultsift.reporting.page import render_report
        from faultsift.reporting.section import Section
        from faultsift.studies.lstm.figures import controls_table, describe_run, search_blocks

        if not self._view.is_file():
            raise FaultsiftError(f"There is no run at {self.log}. Give the --output of an earlier run.")
        view = read_json(self._view)
        check_version(view.get("version"), _VERSION, self._view)
        check_metrics(only, list(view["curves"]))
        table = controls_table([view["summary"]], key="controls", title="The suite and its controls")
        section = Section(
            key="lstm",
            title="LSTM coverage",
            summary=describe_run(view["summary"]),
            blocks=[table, *search_blocks(view, prefix="lstm", only=only)],
        )
        page = render_report([section], title="faultsift lstm", subtitle=view["model"])
        write_text(self.page, page)


def check_metrics(only: Sequence[str], measured: Sequence[str]) -> None:
    if unknown := [name for name in only if name not in measured]:
        raise FaultsiftError(f"--metrics: {unknown[0]!r} is not measured. {suggest(unknown[0], measured)}")
