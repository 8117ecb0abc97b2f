"""A suite's folder, and checking it against a model again."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from torch import nn

from faultsift.core.arrays import Floats
from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath, check_version, read_json, write_json
from faultsift.datasets.examples import Examples
from faultsift.generation.lstm.harness import open_probe
from faultsift.generation.lstm.run import Generated
from faultsift.generation.lstm.settings import Settings
from faultsift.generation.oracle import Oracle
from faultsift.generation.saving import TABLE, save_tests
from faultsift.outputs.table import Outputs

HEADER = "suite.json"
SEEDS = "seeds.parquet"

_VERSION = 1


class Replayed(NamedTuple):
    """A saved suite, measured afresh."""

    tests: int
    valid: int
    """Changed, and within the radius."""
    saved_adversarial: int
    still_adversarial: int
    """Of those that were saved as adversarial."""
    adversarial: int


def save_suite(
    generated: Generated, model: nn.Module, folder: StrPath, *, device: str = "auto", pictures: bool = True
) -> None:
    """Write the tests and their seeds exactly, the model's outputs table on the tests, and the verdicts."""
    suite = generated.suite
    seeds, origins = np.unique(suite.seeds, return_inverse=True)
    tests = generated.examples()
    originals = generated.seeds.take(seeds)
    originals.save(Path(folder, SEEDS))
    if len(tests):
        with open_probe(model, tests, generated.settings, device) as probe:
            outputs = _outputs(tests, suite.after, probe.trace(tests.inputs))
        save_tests(folder, tests, outputs, originals, generated.bounds, pictures=pictures, as_table=True)
    header = {
        "version": _VERSION,
        "settings": generated.settings.model_dump(),
        "oracle": asdict(generated.oracle),
        "summary": generated.summary(),
        "tests": {"seed_row": origins, "distance": suite.distances, "adversarial": suite.adversarial},
    }
    write_json(Path(folder, HEADER), header)


def _outputs(examples: Examples, answers: Floats, trace: Floats | None) -> Outputs:
    """The outputs table of a model's logits (N×C) or values (N×1) on `examples`."""
    texts = examples.inputs if examples.modality == "text" else None
    known: dict[str, Any] = {name: getattr(examples, name) for name in ("ids", "kind", "source")}
    if answers.shape[1] == 1:
        return Outputs(value=answers[:, 0], trace=trace, input=texts, **known)
    table = Outputs(logits=answers, trace=trace, input=texts, classes=examples.classes or None, **known)
    return table if examples.labels is None else table.with_labels(examples.labels, encoded=True)


def read_header(folder: StrPath) -> dict[str, Any]:
    if not (path := Path(folder, HEADER)).is_file():
        raise FaultsiftError(f"{folder} holds no {HEADER}. Generate a suite there first.")
    header = read_json(path)
    check_version(header.get("version"), _VERSION, path)
    return header


def replay_suite(model: nn.Module, folder: StrPath, *, device: str = "auto") -> Replayed:
    """Measure each saved test's distance again, and run it and its seed on `model`, which may be new."""
    header = read_header(folder)
    if not header["tests"]["seed_row"]:
        return Replayed(0, 0, 0, 0, 0)
    tests, seeds = Examples.load(Path(folder, TABLE)), Examples.load(Path(folder, SEEDS))
    oracle, rows = Oracle(**header["oracle"]), np.array(header["tests"]["seed_row"])
    with open_probe(model, seeds, Settings.of(**header["settings"]), device) as probe:
        now = oracle.adversarial(probe.answer(seeds.inputs)[rows], probe.answer(tests.inputs))
    valid = oracle.valid(oracle.measure(seeds.inputs[rows], tests.inputs))
    then = header["tests"]["adversarial"]
    return Replayed(len(tests), int(valid.sum()), sum(then), int(now[then].sum()), int(now.sum()))
