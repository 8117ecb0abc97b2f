"""What an estimator takes, which its pipelines, searches and calibrations do not say."""

from typing import Any

import pandas as pd

from faultsift.core.errors import FaultsiftError, listing
from faultsift.datasets.digests import cell_texts

_LISTS = ("steps", "transformer_list", "calibrated_classifiers_", "estimators_")
_SINGLE = ("best_estimator_", "regressor_", "estimator_", "estimator")


def innermost(model: Any, end: int) -> Any:
    """The part of `model` that gets its inputs (`end` 0), or that gives its results (`end` -1)."""
    for name in (*(["final_estimator_"] if end else []), *_LISTS, *_SINGLE):
        held = vars(model).get(name) if hasattr(model, "get_params") else None
        if isinstance(held, list):
            parts = [part[1] if isinstance(part, tuple) else part for part in held]
            held = ([part for part in parts if not _passes_on(part)] or [None])[end]
        if held is not None:
            return innermost(held, end)
    return model


def _passes_on(part: Any) -> bool:
    """A step that is left out, or a function that was fitted on texts and may clean them."""
    is_function = type(part).__name__ == "FunctionTransformer" and not hasattr(part, "n_features_in_")
    return part is None or isinstance(part, str) or is_function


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
