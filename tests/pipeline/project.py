"""A folder in which tests drive the real commands."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from faultsift.pipeline.presets import defaults, dump_yaml, overlay, read_yaml
from faultsift.pipeline.settings import study_names

CHECKOUT = Path(__file__).parents[2]
_SOURCES = [
    *("src", "workflow", "profiles", "slim", "Snakefile", "pyproject.toml", "README.md", "LICENSE"),
    *(
        "data/README.md",
        "results/README.md",
        "dvc.yaml",
        ".dvcignore",
        ".dvc/config",
        ".dvc/.gitignore",
        ".gitignore",
    ),
]
_GIT = {
    f"GIT_{who}_{what}": "test@example.org" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


class Project:
    def __init__(self, folder, source=None):
        """`source` is a folder that holds the package to use in place of the checkout's."""
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.env = {
            **os.environ,
            **_GIT,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "DVC_SITE_CACHE_DIR": str(self.folder.parent / f"{self.folder.name}-dvc"),
            **({"PYTHONPATH": str(source)} if source else {}),
        }

    @classmethod
    def checkout(cls, folder):
        """A copy of the sources in a new git repository, which a test may edit."""
        project = cls(folder, folder / "src")
        for name in _SOURCES:
            (folder / name).parent.mkdir(exist_ok=True)
            if (CHECKOUT / name).is_dir():
                shutil.copytree(CHECKOUT / name, folder / name, symlinks=True)
            else:
                shutil.copy(CHECKOUT / name, folder / name)
        project.run("git init -q")
        project.commit()
        return project

    def run(self, command, code=0, shell=False):
        """Everything that the command printed."""
        done = subprocess.run(
            command if shell else command.split(),
            shell=shell,
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == code, done.stdout
        return done.stdout

    def computed(self, command="snakemake --cores 8"):
        """The jobs that the command ran, as ``rule name``."""
        return set(re.findall(r"^(\w+ \S+): (?:\d+\.\d s$|FAILED)", self.run(command), re.M))

    def commit(self):
        self.run("git add -A")
        self.run("git commit -q --allow-empty -m change")

    def write_params(self, values):
        (self.folder / "params.yaml").write_text(dump_yaml(values))

    @contextmanager
    def params(self):
        values = read_yaml(self.folder / "params.yaml")
        yield values
        self.write_params(values)

    def metrics(self, results="results"):
        return json.loads((self.folder / results / "metrics.json").read_text())


def small_smoke(*subjects):
    """The smoke preset, cut to some subjects, one pool each and two rankers."""
    values = overlay(defaults(), "smoke")
    values.update({study: None for study in study_names() if study != "leaderboard"})
    values["subjects"] = {name: values["subjects"][name] for name in subjects}
    for subject in values["subjects"].values():
        subject.update(pools={"clean": {}}, reference=None)
    values["leaderboard"]["methods"] = ["margin", "random"]
    return values
