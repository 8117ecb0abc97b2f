"""Builds faultsift-slim from faultsift's own sources, version and bounds."""

import tomllib
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement

_IN_SDIST = Path(__file__).with_name("faultsift")
ROOT = _IN_SDIST if _IN_SDIST.is_dir() else Path(__file__).resolve().parents[1]
FULL = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


class Metadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        project, left_out = FULL["project"], self.config["left-out"]
        full = [each for each in project["dependencies"] if Requirement(each).name in left_out]
        metadata.update({key: project[key] for key in ("version", "license", "requires-python", "scripts")})
        metadata["dependencies"] = [each for each in project["dependencies"] if each not in full]
        metadata["optional-dependencies"] = {"full": full, **project["optional-dependencies"]}
        readme = (ROOT / project["readme"]).read_text(encoding="utf-8")
        metadata["readme"] = {"text": readme, "content-type": "text/markdown"}


class Files(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        wheel = FULL["tool"]["hatch"]["build"]["targets"]["wheel"]
        places = {path: Path(path).name for path in wheel["packages"]} | wheel["force-include"]
        if self.target_name == "sdist":
            paths = [*places, "pyproject.toml", FULL["project"]["readme"], "LICENSE"]
            places = {path: f"{_IN_SDIST.name}/{path}" for path in paths}
        else:
            # The pages need only this file of plotly's 40 MB.
            script = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
            places[str(script)] = "faultsift/reporting/static/plotly.min.js"
            build_data["extra_metadata"][str(ROOT / "LICENSE")] = "LICENSE"
        build_data["force_include"].update({str(ROOT / path): place for path, place in places.items()})
