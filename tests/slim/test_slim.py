"""faultsift-slim, installed afresh from the package index."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import faultsift as fs
from benchmarks.pools import MAKERS, made_up
from tests.pipeline.project import CHECKOUT, Project

pytestmark = pytest.mark.xdist_group("slim")

CURE = "which is not installed. Run: pip install 'faultsift-slim[full]'"


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return Project.checkout(tmp_path_factory.mktemp("slim") / "checkout")


@pytest.fixture(scope="module")
def venv(checkout):
    """From a wheel, which was built from the sdist."""
    folder = checkout.folder.with_name("venv")
    checkout.run("python -m build --no-isolation slim")
    (wheel,) = checkout.folder.glob("slim/dist/*.whl")
    checkout.run(f"python -m venv --without-pip {folder}")
    options = f"--quiet --no-compile --constraint {CHECKOUT / 'constraints.txt'}"
    checkout.run(f"python -m pip --python {folder} install {options} {wheel}")
    return folder


@pytest.fixture
def slim(venv):
    def run(program, *arguments, code=0):
        environment = os.environ | {"PYTHONPATH": str(CHECKOUT), "PYTHONDONTWRITEBYTECODE": ""}
        command = [venv / "bin" / program, *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
        return done

    return run


def installed_in(venv):
    return {each.name: each for each in distributions(path=[*map(str, venv.glob("lib/*/site-packages"))])}


def test_it_has_at_most_60_distributions_and_700_megabytes(venv):
    installed = installed_in(venv)
    assert installed["faultsift-slim"].version == fs.__version__
    assert len({*installed, "pip", "setuptools"}) <= 60, sorted(installed)
    assert sum(file.size or 0 for each in installed.values() for file in each.files) <= 0.7e9


def test_with_its_extra_it_requires_what_faultsift_does(venv):
    def plain(texts):
        return {(each.name.replace(".", "-"), each.specifier) for each in map(Requirement, texts)}

    ours = installed_in(venv)["faultsift-slim"].requires
    full = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert plain(each for each in ours if "extra" not in each or "'full'" in each) == plain(full)


def test_a_git_address_gives_the_same_files(venv, checkout, tmp_path):
    options = "--quiet --no-index --no-deps --no-build-isolation --no-compile"
    address = f"git+{checkout.folder.as_uri()}#subdirectory=slim"
    checkout.run(f"python -m pip install {options} --target {tmp_path} {address}")
    copies = [*distributions(path=[str(tmp_path)]), installed_in(venv)["faultsift-slim"]]
    git, wheel = ({f: f.hash.value for f in each.files if f.parts[0] == "faultsift"} for each in copies)
    assert git == wheel and len(git) > 500


def test_it_goes_from_a_csv_to_a_gate(slim):
    """The model is wrong on the last 5 of 50 rows, and least sure of them."""
    rows = [f"{row},review {row},{0.99 - row / 110:.3f},{0.01 + row / 110:.3f}\n" for row in range(50)]
    Path("pool.csv").write_text("".join(["id,text,prob_good,prob_bad\n", *rows]))
    ranked = slim("faultsift", "rank", "pool.csv", "--budget", 1).stdout
    assert ranked.splitlines()[1].startswith("1,49,good,")

    slim("faultsift", "campaign", "next", "pool.csv", "--out", "batch.xlsx")
    slim("faultsift", "gate", "pool.csv", "--accuracy", 0.85, code=4)
    answers = [f"{row},{'good' if row < 45 else 'bad'}\n" for row in range(50)]
    Path("answers.csv").write_text("".join(["id,label\n", *answers]))
    slim("faultsift", "campaign", "import", "pool.csv", "answers.csv")
    assert "90.00%, exactly" in slim("faultsift", "gate", "pool.csv", "--accuracy", 0.85).stdout
    Path("costs.yaml").write_text("bad: {good: 10}")
    slim("faultsift", "gate", "pool.csv", "--require", "cost:costs.yaml <= 0.9", code=3)


def test_every_task_works_and_is_ranked_as_in_the_full_install(slim):
    errors = slim("python", "-m", "tests.slim.journey").stdout.splitlines()
    assert errors == [f"This needs {name}, {CURE}" for name in ("soundfile", "torch", "numba", "numba")]
    for task in MAKERS:
        assert Path(f"{task}.order").read_text() == fs.rank(made_up(task, 60, classes=3))["id"].to_csv()


def test_it_encodes_texts_as_the_full_install_does(slim, tmp_path):
    from tests.networks.test_quantised import sentence_model

    encoder = f"{sentence_model(tmp_path)}+int8"
    (pool := made_up("verdict", 5)).save("pool.parquet")
    slim("faultsift", "encode", "pool.parquet", "--encoder", encoder)
    assert (fs.read_outputs("pool.parquet").encoded == fs.encode(pool, encoder).encoded).all()


def test_commands_list_every_method_and_say_what_else_they_need(slim):
    listed = slim("faultsift", "methods", "--json")
    ours = subprocess.run([sys.executable, "-m", "faultsift", "methods", "--json"], capture_output=True)
    assert (listed.stdout, listed.stderr) == (ours.stdout.decode(), "")
    assert "capture" in slim("faultsift", "--help").stdout
    assert slim("faultsift", "art", "simulate", code=1).stderr == f"error: This needs numba, {CURE}\n"
