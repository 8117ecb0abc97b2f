"""The stage that retrains one run's network, or refits its estimator, on the top of each order (RQ3)."""

import copy
from dataclasses import replace

import numpy as np

from faultsift.core.files import read_json, write_json
from faultsift.core.jobs import JobContext
from faultsift.core.progress import track
from faultsift.datasets.dataset import load_split
from faultsift.datasets.examples import EXAMPLES_FILE, Examples
from faultsift.generation.perturbation.derive import CLEAN, derive
from faultsift.networks.loading.saved import load_network
from faultsift.networks.modules.network import Network
from faultsift.networks.training.loop import evaluate, train
from faultsift.ranking.evaluation.measures import labels_in
from faultsift.studies.deeprank.design import GUESSED, HELD_OUT, NOTHING, ORDERS_FILE, Retraining
from faultsift.studies.findings import Measurement, record
from faultsift.studies.subjects.capture import features, fitted


def run(context: JobContext) -> None:
    params, device = context.params, context.device
    settings = Retraining(**params["retraining"])
    original = load_network(context.inputs["model"], device) if "model" in context.inputs else None
    training_set = load_split(context.inputs["data"], "train")
    pool, held_out = (Examples.load(context.inputs[name] / EXAMPLES_FILE) for name in ("pool", HELD_OUT))
    with np.load(context.inputs["orders"] / ORDERS_FILE) as file:
        orders = {name: np.atleast_2d(file[name]) for name in params.get("methods", file) if name in file}
    orders[NOTHING] = np.empty((1, 0), dtype=np.int64)

    def measure(examples: Examples | None, seed: int = 0) -> dict[str, float]:
        """The accuracies after training on `examples`, or those of the subject as it is."""
        if original is None:
            estimator = fitted(params["estimator"], examples or training_set)
            return {"accuracy": float(np.mean(estimator.predict(features(held_out)) == held_out.labels))}
        network = copy.deepcopy(original)
        if examples is not None:
            train(network, examples, None, settings.training, seed=seed, device=device)
        return accuracies(network, held_out, params.get("attack", ""), settings.reattack, device)

    before, budget = measure(None), labels_in(settings.share, len(pool))
    runs = [Measurement(f"{name}_before", value) for name, value in before.items()]
    trials = [(repeat, method) for repeat in range(settings.repeats) for method in orders]
    for number, (repeat, method) in enumerate(track(trials, "Retraining")):
        if not (done := context.checkpoints / f"{number}.json").exists():
            # Every method of a repeat replays the same inputs, so that they differ only in what they chose.
            seed = params["model"]["seed"] * settings.repeats + repeat
            replayed = np.random.default_rng(seed).permutation(len(training_set))[: settings.replay]
            order = orders[method][repeat % len(orders[method])]
            new = replace(pool, labels=order) if method == GUESSED else pool.take(order[:budget])
            write_json(done, measure(Examples.concatenate([training_set.take(replayed), new]), seed))
        after = read_json(done)
        after["gain"] = 100 * (after["accuracy"] - before["accuracy"])
        runs += [Measurement(name, value, method=method, repeat=repeat) for name, value in after.items()]
    record(context, (each._replace(pool=params["pool"]) for each in runs))


def accuracies(
    network: Network, held_out: Examples, attack: str, reattack: int, device: str
) -> dict[str, float]:
    """Accuracy on the held-out pool, and with an `attack` on its clean part and on some attacked afresh."""

    def accuracy(examples: Examples) -> float:
        return evaluate(network, examples, device=device)["accuracy"]

    if not attack:
        return {"accuracy": accuracy(held_out)}
    is_clean = np.asarray(held_out.kind == CLEAN)
    clean, share = held_out.take(is_clean), float(is_clean.mean())
    found = {"clean_accuracy": accuracy(clean)}
    found["accuracy"] = share * found["clean_accuracy"] + (1 - share) * accuracy(held_out.take(~is_clean))
    if reattack:
        fresh = derive(clean.take(slice(reattack)), attack, network=network, seed=0, device=device)
        found["reattacked_accuracy"] = accuracy(fresh)
    return found
