import os

# One thread a process: the suite runs a process a core.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
os.environ["DVC_NO_ANALYTICS"] = "1"
for variable in [name for name in os.environ if name.startswith("OPENAI_")]:
    del os.environ[variable]

import json  # noqa: E402
import socket  # noqa: E402
import tempfile  # noqa: E402
from contextlib import chdir  # noqa: E402
from dataclasses import dataclass  # noqa: E402

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_checkout(tmp_path_factory):
    """Shared fixtures must not meet the checkout's `results/` or `params.yaml`, or leave files there."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
    with chdir(tmp_path_factory.mktemp("shared")):
        yield tmp_path_factory.mktemp("working")


@pytest.fixture(scope="session", autouse=True)
def _no_hosted_model():
    """Unless a test starts a server, the client finds a port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{held.getsockname()[1]}/v1"
        yield


@pytest.fixture(autouse=True)
def _in_an_empty_folder(_away_from_the_checkout, monkeypatch):
    """Every test starts in a working folder of its own."""
    monkeypatch.chdir(tempfile.mkdtemp(dir=_away_from_the_checkout))


@dataclass
class Result:
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process. An exception that would print a traceback fails the test."""
    from faultsift.cli.app import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run
