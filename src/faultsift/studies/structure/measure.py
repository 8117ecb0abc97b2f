"""The stage that turns what one network did into figures. It needs no torch."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from faultsift.core.files import read_json
from faultsift.core.jobs import JobContext
from faultsift.coverage.base import layers_of, profile
from faultsift.coverage.distance import tree_distances
from faultsift.coverage.separation import separation, set_distances
from faultsift.coverage.trees import Tree
from faultsift.outputs.layers import Layers
from faultsift.outputs.read import read_outputs
from faultsift.ranking.evaluation.fault_types import fault_types
from faultsift.studies.coverage_value import compare_with_random
from faultsift.studies.findings import Measurement, record
from faultsift.studies.structure.growth import VERSIONS, Addition, sensitivity_runs, training_set_runs
from faultsift.studies.structure.params import TREES


def run(context: JobContext) -> None:
    params, observed = context.params, context.inputs["observed"]
    training, test = (layers_of(read_outputs(observed / f"{split}.parquet")) for split in ("train", "test"))
    additions = [Addition(attack, version) for attack in params["attacks"] for version in VERSIONS]
    added = {addition: layers_of(read_outputs(observed / addition.file)) for addition in additions}

    runs = [*_tree_runs(read_json(observed / "trees.json"), context.threads)]
    runs += training_set_runs(training, params["every"])
    for criterion in params["criteria"]:
        profiles = {addition: profile(criterion, layers, training) for addition, layers in added.items()}
        runs += sensitivity_runs(criterion, profile(criterion, test, training), profiles)
    runs += (each for pool in params["pools"] for each in _value(context, pool, training))
    record(context, runs)


def _tree_runs(mapped: dict[str, Any], threads: int) -> Iterator[Measurement]:
    forests = {rule: list(map(Tree.parse, trees)) for rule, trees in mapped["trees"].items()}
    matrices = {rule: tree_distances(forest, threads=threads) for rule, forest in forests.items()}
    forests["set"], matrices["set"] = forests["relevance"], set_distances(forests["relevance"])
    for rule, distances in matrices.items():
        found = separation(distances, mapped["labels"])
        yield Measurement(
            "nodes", float(np.mean([len(tree) for tree in forests[rule]])), pool=TREES, method=rule
        )
        for measure in ("same", "other", "auc", "separated", "pairs"):
            yield Measurement(measure, getattr(found, measure), pool=TREES, method=rule)
        if rule == "relevance":
            for (x, y), mean in np.ndenumerate(found.matrix):
                setting = f"classes={found.classes[x]}-{found.classes[y]}"
                value = None if np.isnan(mean) else float(mean)
                yield Measurement("distance", value, pool=TREES, method=rule, setting=setting)


def _value(context: JobContext, name: str, training: Layers) -> Iterator[Measurement]:
    """For each criterion, suites of a pool that are chosen for coverage against random ones."""
    pool = read_outputs(context.inputs["outputs"] / f"{name}.parquet")
    assert pool.labels is not None
    types = fault_types(pool, pool.labels)
    options = {**context.params["value"], "seed": context.params["model"]["seed"], "pool": name}
    for spec in context.params["criteria"]:
        yield from compare_with_random(
            profile(spec, layers_of(pool), training), types, method=spec, **options
        )
