"""The stage that generates tests for each network, and for all of them together."""

from collections.abc import Iterator, Sequence

import numpy as np

from faultsift.core.jobs import JobContext
from faultsift.coverage.base import layers_of
from faultsift.datasets.dataset import load_split
from faultsift.generation.joint.generate import JointGenerator, JointSuite, Starts
from faultsift.generation.joint.settings import JointSettings
from faultsift.generation.value_range import ValueRange
from faultsift.networks.loading.saved import load_network
from faultsift.outputs.read import read_outputs
from faultsift.reporting.pictures import picture
from faultsift.reporting.section import Example, Gallery
from faultsift.studies.findings import Measurement, record
from faultsift.studies.structure.params import MULTI, SINGLE, STARTS

_SHOWN_A_SUBJECT = 3


def run(context: JobContext) -> None:
    subjects, seed, methods = (context.params[name] for name in ("subjects", "seed", "methods"))
    test = load_split(context.inputs["data"], "test")
    models = {name: load_network(context.inputs[f"model/{name}"], context.device) for name in subjects}
    training = {name: read_outputs(context.inputs[f"observed/{name}"] / "train.parquet") for name in subjects}
    runs: list[Measurement] = []
    shown: list[Example] = []
    for names in [*([name] for name in subjects), *([subjects] if context.params["together"] else [])]:
        mode = SINGLE if len(names) == 1 else MULTI
        generator = JointGenerator(
            [models[n] for n in names], [layers_of(training[n]) for n in names], context.device
        )
        starts = generator.choose_starts(test, context.params["tests"], seed)
        for method, suite in _suites(generator, starts, methods, seed):
            for name, coverage in zip(names, suite.coverage, strict=True):
                figures = coverage | {"faults": float(suite.faults.mean())}
                runs += (
                    Measurement(measure, value, name, seed, mode, method)
                    for measure, value in figures.items()
                )
            if method == methods[0]:
                suite.save(
                    context.out / "files" / f"{names[0] if mode == SINGLE else mode}-s{seed}", pictures=False
                )
                shown += _examples(names[0], starts, suite) if mode == SINGLE else []
    caption = f"Each subject's first faults with {methods[0]}, beside the images that they were made from."
    gallery = Gallery(key="generated-tests", title="Generated tests", caption=caption, examples=shown)
    record(context, runs, [gallery])


def _suites(
    generator: JointGenerator, starts: Starts, methods: Sequence[str], seed: int
) -> Iterator[tuple[str, JointSuite]]:
    """The two controls, then each method's tests."""
    originals, first = starts.examples.inputs, JointSettings.parse(methods[0])
    signs = np.random.default_rng(seed).choice(np.array([-1, 1], np.float32), originals.shape)
    yield STARTS, generator.measure(starts, originals, first.threshold)
    yield "noise", generator.measure(starts, (originals + first.epsilon * signs).clip(0, 1), first.threshold)
    pixels = ValueRange.of(originals, 0, 1)
    for method in methods:
        yield method, generator.generate(starts, JointSettings.parse(method), pixels, seed)


def _examples(subject: str, starts: Starts, suite: JointSuite) -> Iterator[Example]:
    classes, predicted = starts.examples.classes, suite.outputs[0].predicted
    for row in np.flatnonzero(suite.faults)[:_SHOWN_A_SUBJECT]:
        yield Example(
            caption=f"{subject}: {classes[starts.classes[row]]} → {classes[predicted[row]]}",
            images=[picture(side.examples.inputs[row]) for side in (starts, suite)],
        )
