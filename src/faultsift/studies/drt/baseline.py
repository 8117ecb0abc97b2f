"""The stage that checks the networks are sound, against a linear model given the same tokens."""

from collections.abc import Sequence
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from faultsift.core.jobs import JobContext
from faultsift.core.progress import track
from faultsift.datasets.dataset import load_split
from faultsift.datasets.examples import EXAMPLES_FILE, Examples
from faultsift.networks.loading.saved import load_network
from faultsift.networks.modules.network import Network
from faultsift.studies.findings import Measurement, record

_STRENGTHS = (1.0, 4.0, 16.0)
_CHUNK = 256


def run(context: JobContext) -> None:
    accuracies = []
    for subject in track(context.params["subjects"], "Fitting TF-IDF baselines"):
        data, model, pool = (context.inputs[f"{part}/{subject}"] for part in ("data", "model", "pool"))
        splits = (
            load_split(data, "train"),
            load_split(data, "validation"),
            Examples.load(pool / EXAMPLES_FILE),
        )
        accuracies.append(
            Measurement("baseline_accuracy", tfidf_accuracy(load_network(model), *splits), subject)
        )
    record(context, accuracies)


def tfidf_accuracy(network: Network, train: Examples, validation: Examples, test: Examples) -> float:
    """The accuracy on `test` of logistic regression on the TF-IDF of just the tokens that `network` reads.

    Its regularisation is chosen on `validation`.
    """
    padding = getattr(network, "padding", 0)

    def tokens(examples: Examples) -> Sequence[Any]:
        chunks = (examples.inputs[start : start + _CHUNK] for start in range(0, len(examples), _CHUNK))
        return [row[row != padding] for chunk in chunks for row in network.encode(chunk).numpy()]

    weights = TfidfVectorizer(analyzer=lambda row: row.tolist(), sublinear_tf=True)
    features, held_out = weights.fit_transform(tokens(train)), weights.transform(tokens(validation))
    models = (LogisticRegression(C=c, max_iter=1000).fit(features, train.labels) for c in _STRENGTHS)
    best = max(models, key=lambda model: model.score(held_out, validation.labels))
    return float(best.score(weights.transform(tokens(test)), test.labels))
