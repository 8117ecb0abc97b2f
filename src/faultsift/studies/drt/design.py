"""What the study compares, and the settings of its experiments."""

from typing import Annotated, Any, NamedTuple

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from faultsift.core.params import Params
from faultsift.ranking.drt.ranker import MOST_CLUSTERS, DrtRanker
from faultsift.ranking.methods.drt import DistanceDrtP, DistanceDrtR, DrtP, DrtR
from faultsift.ranking.methods.entropy import Entropy
from faultsift.ranking.methods.gini import Gini
from faultsift.ranking.methods.gini_entropy import GiniEntropy
from faultsift.ranking.methods.random import Random

STATIC = {"random": Random(), "gini": Gini(), "entropy": Entropy(), "gini-entropy": GiniEntropy()}
DYNAMIC: dict[str, type[DrtRanker]] = {cls.name: cls for cls in (DrtR, DrtP, DistanceDrtR, DistanceDrtP)}
METHODS = (*STATIC, *DYNAMIC)
"""The columns of the paper's Table 2."""
RATES = ("fixed", "divided")
SWEPT, ON_SUBSET = "sweep_apfd_normalized", "subset_apfd"
"""The measures of the second and the third experiment."""
VALIDATED = "validation_apfd_normalized"

_Weight = Annotated[float, Field(ge=0, le=1_000_000)]


class Setting(NamedTuple):
    """How a pool is clustered. The paper leaves all of it open."""

    k: int
    gini_weight: float = 1.0
    entropy_weight: float = 1.0
    class_weight: float = 1.0

    def __str__(self) -> str:
        return f"k={self.k},weights={':'.join(f'{weight:g}' for weight in self[1:])}"


class Design(Params):
    """The settings that every trained model is tested under."""

    pool: str = "clean"
    """The pool that is measured."""
    validation_pool: str = "validation"
    """The pool on which k and the weights are chosen."""
    repeats: int = Field(default=100, ge=2)
    seed: NonNegativeInt = 0
    ks: list[Annotated[int, Field(ge=1, le=MOST_CLUSTERS)]] = Field(
        default=[2, 3, 4, 6, 8, 10, 15, 20, 30, 50, 75, 100], min_length=1
    )
    """The numbers of clusters to choose from, and to sweep."""
    weights: list[tuple[_Weight, _Weight, _Weight]] = Field(default=[(1.0, 1.0, 1.0)], min_length=1)
    """The weights of Gini, entropy and the predicted class to choose from."""
    epsilon: float = Field(default=0.05, ge=0, le=1)
    delta: float = Field(default=0.01, ge=0, le=1)
    tests: PositiveInt = 100
    """The E-measure counts the faults among this many tests."""
    shares: list[Annotated[float, Field(gt=0, le=1)]] = Field(default=[0.1, 0.2, 0.4, 0.8], min_length=1)
    """The sizes of the sampled test sets, as shares of the pool."""

    @field_validator("ks", "shares")
    @classmethod
    def _ascending(cls, values: list[float]) -> list[float]:
        return sorted(set(values))

    @property
    def seeds(self) -> range:
        """One for each pass."""
        return range(self.seed, self.seed + self.repeats)

    @property
    def usual(self) -> Setting:
        """Equal weights, and the one of `ks` that is nearest to the rankers' default."""
        return Setting(min(self.ks, key=lambda k: abs(k - DrtRanker.k)))

    @property
    def clusterings(self) -> dict[str, list[Setting]]:
        """By pool: the settings to choose from on the validation pool, and those swept on the other."""
        choices = [Setting(k, *weights) for weights in self.weights for k in self.ks]
        return {self.pool: [*map(Setting, self.ks)], self.validation_pool: choices}

    def ranker(self, method: str, setting: Setting, rates: Any = "divided") -> DrtRanker:
        """A variant of dynamic random testing, with one of `RATES` for ε and δ."""
        return DYNAMIC[method](**setting._asdict(), epsilon=self.epsilon, delta=self.delta, rates=rates)


class DrtParams(Design):
    subjects: dict[str, str | None] = Field(min_length=1)
    """Each subject, with its row in the paper's Table 2, such as ``Tweets BERT``, or null."""
    in_depth: list[str] = []
    """The subjects on which k is swept and smaller test sets are sampled."""
    diagnosed: list[str] = []
    """The subjects on which to seek why DRT-R scores so little in their rows of the paper's table."""
    baseline: bool = True
    """Whether to compare each text network's accuracy with that of TF-IDF and logistic regression."""
