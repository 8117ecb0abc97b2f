"""What an estimator takes, which its pipelines, searches and calibrations do not say."""

from typing import Any

import numpy as np
import pandas as pd

from faultsift.core.errors import FaultsiftError, listing
from faultsift.datasets.digests import cell_texts

_INNER = (
    "final_estimator_",
    "best_estimator_",
    "regressor_",
    "estimator_",
    "calibrated_classifiers_",
    "estimator",
)


def reads_texts(model: Any) -> bool:
    """Whether an estimator takes texts. Given a table, such a one would read the columns' names."""
    if not hasattr(model, "get_params") or hasattr(model, "n_features_in_"):
        return False
    try:
        return np.shape(model.predict(["a text", "another text"]))[0] == 2
    except Exception:  # its steps raise errors of every type
        return False


def innermost(model: Any, end: int) -> Any:
    """The part of `model` that gets its inputs (`end` 0), or that gives its results (`end` -1)."""
    held = vars(model) if type(model).__module__.startswith("sklearn.") else {}
    if "steps" in held:
        return innermost(held["steps"][end][1], end)
    inner = next((held[name] for name in _INNER if held.get(name) is not None), None)
    return model if inner is None else innermost(inner[0] if isinstance(inner, list) else inner, end)


def with_categories(model: Any, inputs: Any) -> Any:
    """`inputs`, with the categories that XGBoost was fitted on where a file kept only their values."""
    first: Any = innermost(model, 0) if isinstance(inputs, pd.DataFrame) else None
    booster = first.get_booster() if hasattr(first, "get_booster") else first
    if not hasattr(booster, "get_categories") or "c" not in (booster.feature_types or ()):
        return inputs
    stored = booster.get_categories(export_to_arrow=True)
    inputs = inputs.copy()
    for name, (_, known) in zip(inputs, () if stored.empty() else stored.to_arrow(), strict=False):
        if known is None or isinstance(inputs[name].dtype, pd.CategoricalDtype):
            continue
        categories = known.to_pandas()
        codes = pd.Index(cell_texts(categories).to_pylist()).get_indexer(cell_texts(inputs[name]).to_pylist())
        if len(unseen := inputs[name][(codes < 0) & inputs[name].notna()]):
            raise FaultsiftError(
                f"The column {name} holds {listing(unseen.unique())}, which XGBoost was not fitted on. Empty "
                "those cells, or leave their rows out."
            )
        inputs[name] = pd.Categorical.from_codes(codes, categories)
    return inputs
