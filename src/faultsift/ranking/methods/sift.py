"""Sift, the ranker that learns from every label."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from faultsift.outputs.pictures import is_sound
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import ANY_TASK, RANKERS, Evidence, Ranker, Session, growing_batches
from faultsift.ranking.sift.parts import Parts


@RANKERS.register("sift")
@dataclass(frozen=True, kw_only=True)
class Sift(Parts, Ranker):
    """Learns from every label where the model is wrong, and scores the probability of a fault.

    It needs only the model's outputs, and does better with an encoder's view, a trace and a labelled
    reference. Each option switches one part off; they exist to measure what each earns, and need no tuning.
    """

    tasks = ANY_TASK

    variety: bool = True
    """Prefer inputs that may show a confusion of classes not yet found."""

    def start(self, evidence: Evidence, rng: np.random.Generator) -> Session:
        from faultsift.ranking.sift.session import SiftSession
        from faultsift.ranking.sift.setup import set_up

        parts = replace(self, variety=True, per_class=False)  # which need no set-up of their own
        setup = evidence.once(parts, lambda: set_up(evidence, parts))
        return SiftSession(setup, rng, variety=self.variety)

    def hint(self, pool: Outputs) -> str | None:
        if (
            not self.encoded
            or pool.encoded is not None
            or pool.input is None
            or is_sound(pool.input[0] or "")
        ):
            return None
        return "Sift finds more faults with an encoder's view of the inputs. Add it with `faultsift encode`."

    def batch_sizes(self) -> Iterator[int]:
        return growing_batches()
