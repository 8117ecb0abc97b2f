"""How far a test lies from the input that it was made from. Each distance is 0 for an unchanged input."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from faultsift.core.arrays import Array, Floats


class Distance(NamedTuple):
    title: str
    forms: tuple[str, ...]
    """The forms of input for which a search of an LSTM may use it. Those with none serve attacks."""
    radius: float
    """The oracle's default."""
    measure: Callable[[Array, Array, int | None], Floats]
    """From seeds, their mutants and the padding token."""


def words_of(item: Any, padding: int | None) -> list[Any]:
    """The words of a text, or the tokens of a row without its padding."""
    if isinstance(item, str):
        return item.split()
    return [token for token in item.astype(np.int64).tolist() if token != padding]


def chemistry() -> Any:
    """RDKit's `Chem` module."""
    from rdkit import Chem

    return Chem


@lru_cache(maxsize=1024)
def parse_molecule(smiles: str) -> Any:
    """The RDKit molecule, or None if `smiles` spells none."""
    chem = chemistry()
    from rdkit.rdBase import BlockLogs

    with BlockLogs():
        return chem.MolFromSmiles(smiles) if smiles else None


@lru_cache(maxsize=1024)
def _canonical(smiles: str) -> str | None:
    molecule = parse_molecule(smiles)
    return None if molecule is None else chemistry().MolToSmiles(molecule)


def _norm(order: float, seeds: Array, mutants: Array, _: int | None) -> Floats:
    return np.linalg.norm((mutants.astype(np.float64) - seeds).reshape(len(seeds), -1), ord=order, axis=1)


def _spectral(seeds: Array, mutants: Array, _: int | None) -> Floats:
    changes = (mutants.astype(np.float64) - seeds).reshape(len(seeds), -1, seeds.shape[-1])
    return np.linalg.norm(changes, ord=2, axis=(1, 2)) / np.count_nonzero(changes, axis=(1, 2)).clip(min=1)


def _words(seeds: Array, mutants: Array, padding: int | None) -> Floats:
    pairs = ((words_of(a, padding), words_of(b, padding)) for a, b in zip(seeds, mutants, strict=True))
    return np.array([Levenshtein.distance(seed, mutant) / max(len(seed), 1) for seed, mutant in pairs])


def _molecule(seeds: Array, mutants: Array, _: int | None) -> Floats:
    return np.array(
        [
            Levenshtein.distance(seed, mutant) / max(len(seed), len(mutant))
            if _canonical(seed) is not None and _canonical(seed) == _canonical(mutant)
            else math.inf
            for seed, mutant in zip(seeds, mutants, strict=True)
        ]
    )


DISTANCES = {
    "l0": Distance("values changed", (), 1.0, partial(_norm, 0)),
    "linf": Distance("largest change", (), 0.1, partial(_norm, np.inf)),
    "l2": Distance("L2 distance", ("numbers",), 2.0, partial(_norm, 2)),
    # What the authors' tool calls L2. It favours mutants that touch every value.
    "spectral": Distance("largest singular value ÷ values changed", ("numbers",), 0.005, _spectral),
    "words": Distance("share of words edited", ("text", "tokens"), 0.2, _words),
    # Infinite for another molecule, so a radius of 1 admits exactly the respellings.
    "molecule": Distance("share of characters edited, for the same molecule", ("text",), 1.0, _molecule),
}
