"""The orders that the study compares, the pools that it needs, and the settings of retraining."""

from pydantic import Field, NonNegativeInt, PositiveInt

from faultsift.core.params import Params
from faultsift.networks.training.params import Training

ATTACKED, HELD_OUT = "attacked", "held-out"
"""The paper's T and V."""
CONTROL_POOLS = ("clean", "shifted")

RANDOM, DEEPRANK, PER_CLASS, NOTHING = "Random", "DeepRank", "DeepRank per class", "No new inputs"
SIFT = "Sift"
GUESSED = "repair, with guesses"

RETRAINING = "faultsift.studies.deeprank.retrain:run"
ORDERS_FILE = "orders.npz"
"""Each method's order of a pool's rows, or one for each repeat. Under `GUESSED` are labels for every row."""

UNCERTAINTY = {"MaxP": "maxp", "DeepGini": "gini"}

_CRITERIA = {
    "NAC(0.75)": "nac-{}:threshold=0.75,scaled=false,neurons=all",
    "NBC(0)": "nbc-{}:deviations=0,neurons=all",
    "SNAC(0)": "snac-{}:deviations=0,neurons=all",
    "TKNC(1)": "tknc-{}:k=1,neurons=all",
}
COVERAGE_CTM = {f"{name} CTM": spec.format("ctm") for name, spec in _CRITERIA.items()}
COVERAGE_CAM = {f"{name} CAM": spec.format("cam") for name, spec in _CRITERIA.items()}

BASELINES = [*COVERAGE_CTM, *UNCERTAINTY]
"""The other rows of the paper's Tables III and IV."""
RETRAINED = [*BASELINES, DEEPRANK, PER_CLASS, SIFT, RANDOM]
"""The orders whose top is retrained on."""


class Retraining(Params):
    share: float = Field(default=0.1, gt=0, le=1)
    """How much of the attacked pool is taken, from the top of each order."""
    replay: PositiveInt | None = None
    """How many training inputs are mixed in with the chosen ones; null for all, as in the paper."""
    reattack: NonNegativeInt = 200
    """How many clean held-out inputs are attacked afresh after retraining, by that pool's last attack."""
    repeats: PositiveInt = 1
    training: Training = Training()
    """Retraining starts from the subject's weights."""


def compared(deeprank: str) -> dict[str, str]:
    """The ranker behind each row of the tables. `deeprank` is that ranker, with any options."""
    per_class = f"{deeprank}{',' if ':' in deeprank else ':'}per-class"
    coverage = dict(sorted((COVERAGE_CTM | COVERAGE_CAM).items()))
    return {**coverage, **UNCERTAINTY, DEEPRANK: deeprank, PER_CLASS: per_class, RANDOM: "random"}
