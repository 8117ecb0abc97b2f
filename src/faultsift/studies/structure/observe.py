"""The stage that runs one network: over its data, over added inputs, and to map trees."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from faultsift.core.arrays import Bools, Ints
from faultsift.core.files import write_json
from faultsift.core.jobs import JobContext
from faultsift.core.options import split_spec
from faultsift.coverage.base import profile
from faultsift.coverage.profiles import Profile
from faultsift.datasets.dataset import Dataset
from faultsift.datasets.examples import Examples
from faultsift.generation.perturbation.derive import derive
from faultsift.generation.perturbation.success_rate import success_rate
from faultsift.networks.activations.hidden import layers_by_position
from faultsift.networks.activations.trees import activation_trees, first_of_each_class
from faultsift.networks.inference.capture import capture
from faultsift.networks.loading.saved import build_network, load_network
from faultsift.networks.modules.network import Network
from faultsift.outputs.layers import Layers
from faultsift.outputs.table import Outputs
from faultsift.studies.findings import Measurement, record
from faultsift.studies.structure.growth import Addition, noise_like, rule_runs, sensitivity_runs


def run(context: JobContext) -> None:
    data = Dataset.load(context.inputs["data"])
    network = load_network(context.inputs["model"], context.device)

    def observe(examples: Examples, file: str) -> Outputs:
        return capture(network, examples, layers=True, device=context.device, path=context.out / file)

    observe(data.train, "train.parquet")
    right = ~observe(data.test, "test.parquet").faults
    _map_trees(context, network, data, right)

    runs, added = [Measurement("accuracy", float(right.mean()))], {}
    for addition, rows, examples in _additions(context, network, data):
        after = observe(examples, addition.file).faults
        added[addition] = examples
        if addition.version != "clean":
            rate = success_rate(~right[rows], after)
            runs.append(
                Measurement("success", rate, method=addition.attack, setting=f"added={addition.version}")
            )
    record(context, [*runs, *_by_position(network, data, added, context.device)])


def _map_trees(context: JobContext, network: Network, data: Dataset, right: Bools) -> None:
    """The trees of correctly classified images, and two controls on the same images."""
    assert data.test.labels is not None
    params = context.params["trees"]
    examples = data.test.take(first_of_each_class(np.where(right, data.test.labels, -1), params["per_class"]))
    untrained = build_network(network.blueprint.spec, data.train, context.params["model"]["seed"])
    options = {"keep": params["keep"], "device": context.device}
    trees = {
        "relevance": activation_trees(network, examples.inputs, **options).brackets,
        "activation": activation_trees(network, examples.inputs, by="activation", **options).brackets,
        "untrained": activation_trees(untrained, examples.inputs, **options).brackets,
    }
    write_json(
        context.out / "trees.json", {"labels": examples.labels, "classes": examples.classes, "trees": trees}
    )


def _additions(
    context: JobContext, network: Network, data: Dataset
) -> Iterator[tuple[Addition, Ints, Examples]]:
    """For each attack its inputs and their two controls, with the test rows that the attack began from."""
    size, attacks = context.params["sensitivity"]["size"], context.params["sensitivity"]["attacks"]
    size, seed = min(size, len(data.test), len(data.validation)), context.params["model"]["seed"]
    rng = np.random.default_rng(seed)
    for turn, spec in enumerate(attacks):
        name, places = split_spec(spec)[0], np.arange(turn * size, (turn + 1) * size)
        rows = places % len(data.test)
        sources = data.test.take(rows)
        attacked = derive(sources, spec, network=network, seed=seed, device=context.device)
        noisy = replace(sources, inputs=noise_like(sources.inputs, attacked.inputs, rng))
        yield Addition(name, "attack"), rows, attacked
        yield Addition(name, "noise"), rows, noisy
        yield Addition(name, "clean"), rows, data.validation.take(places % len(data.validation))


def _by_position(
    network: Network, data: Dataset, added: dict[Addition, Examples], device: str
) -> list[Measurement]:
    """The multi-layer criteria with every position as a neuron, active above 0."""

    def measure(name: str, examples: Examples, reference: Layers | None = None) -> Profile:
        batches = layers_by_position(network, examples.inputs, device=device)
        return Profile.concatenate([profile(name, b, reference, scaled=False, threshold=0) for b in batches])

    training = measure("mlnc", data.train)
    # A few images produce all the training set's states, and only theirs need be held.
    firsts = np.diff(training.curve(), prepend=0) > 0
    witnesses = layers_by_position(network, data.train.inputs[firsts], device=device)
    reference = Layers.concatenate(list(witnesses))
    new = {addition: measure("tnmlnc", examples, reference) for addition, examples in added.items()}
    return [
        *rule_runs("every position, raw above 0", training),
        *sensitivity_runs("tnmlnc by position", measure("tnmlnc", data.test, reference), new),
    ]
