"""What Sift may read of a pool and its reference, as its options allow."""

import numpy as np

from faultsift.core.arrays import Floats
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import Evidence
from faultsift.ranking.sift.opinions import Pieces, assembled, encoder_pieces
from faultsift.ranking.sift.parts import Parts
from faultsift.ranking.sift.witnesses import Witnesses
from faultsift.ranking.sift.words import Words


class Sources:
    """The tables, their vectors, and the words of the pool's inputs and of the model's replies."""

    def __init__(self, evidence: Evidence, parts: Parts) -> None:
        self.parts = parts
        self.pool = pool = evidence.pool
        self.reference = reference = evidence.reference if parts.reference else None
        self.witnesses = evidence.once(Witnesses, lambda: Witnesses.of(pool))
        self.words = self.replies = None
        if parts.words:
            self.words = evidence.once((Words, parts.reference), lambda: Words.of(pool, reference))
            self.replies = Words.of(pool, None, "output")

    def hidden(self, *tables: Outputs) -> list[list[Floats]]:
        """For each table, the trace and any layers that all `tables` share. Empty if one has no trace."""
        traces = [[table.trace] for table in tables if table.trace is not None]
        if not self.parts.trace or len(traces) < len(tables):
            return []
        layers = [table.layers.select("hidden") for table in tables if table.layers is not None]
        layouts = {tuple(layer.shape[1] for layer in each) for each in layers}
        if not self.parts.layers or len(layers) < len(tables) or len(layouts) > 1:
            return traces
        return [[*trace, *each] for trace, each in zip(traces, layers, strict=True)]

    def encoded(self, *tables: Outputs) -> list[list[Floats]]:
        """For each table, the encoder's vectors. Empty unless all have them, from one encoder."""
        vectors = [[table.encoded] for table in tables if table.encoded is not None]
        encoders = {table.provenance.get("encoder") for table in tables} - {None}
        alike = len(encoders) < 2 and len({each[0].shape[1] for each in vectors}) < 2
        return vectors if self.parts.encoded and len(vectors) == len(tables) and alike else []

    def opinions(self, guesses: Floats, truths: Floats | None) -> dict[str, Floats]:
        """Second opinions on the model's `guesses` (inputs × targets), by their source.

        `truths` are the reference's targets, if there is a reference.
        """
        found = {name: assembled(each, guesses.shape) for name, each in self.pieces(guesses, truths).items()}
        return {name: opinion for name, opinion in found.items() if opinion is not None}

    def pieces(self, guesses: Floats, truths: Floats | None) -> dict[str, Pieces]:
        """Those of the `opinions`. A source with too few examples has none."""
        pieces: dict[str, Pieces] = {}
        if self.words and (opinion := self.words.opinion(guesses, truths)) is not None:
            pieces["words"] = [(np.arange(len(opinion)), opinion)]
        if own := self.encoded(self.pool):
            known = [] if self.reference is None else self.encoded(self.reference, self.pool)
            examples = (known[0][0], truths) if known and truths is not None else None
            pieces["encoded"] = encoder_pieces(own[0][0], guesses, examples)
        return pieces
