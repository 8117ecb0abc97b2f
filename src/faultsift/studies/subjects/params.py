"""The ``datasets`` and ``subjects`` blocks of ``params.yaml``."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    Tag,
    field_validator,
    model_validator,
)

from faultsift.core.params import Params
from faultsift.networks.training.params import Training
from faultsift.outputs.readers.options import ReadOptions, parse_columns, parse_threshold

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,59}$")]
"""A name that also serves as a file's name."""

POOL = "pool"
"""The one pool of a user's own data."""
POOL_FILE = f"{POOL}.parquet"
REFERENCE = "reference"

TAGS = TRAINED, READY, OWN = "<trained>", "<ready>", "<own>"
"""The sorts of subject. Pydantic puts these tags into the place of an error."""


class DatasetParams(Params):
    source: str
    """A registered data set."""
    train: PositiveInt | None = None
    """How many inputs to keep for training; null for all."""
    validation: PositiveInt = 1000
    test: PositiveInt | None = None
    seed: NonNegativeInt = 0
    """The seed of the split, and of the corruptions and attacks in its pools."""
    note: str = ""
    """What the report should say, such as what this stands in for."""


class PoolParams(Params):
    split: Literal["train", "validation", "test"] = "test"
    start: NonNegativeInt = 0
    """The first source input, counted in the shuffled split."""
    size: PositiveInt | None = None
    """How many source inputs; null for the rest of the split."""
    kinds: list[str] = Field(default=["clean"], min_length=1)
    """``clean``, corruptions and attacks, with any options."""
    versions: Literal["one", "all"] = "one"
    """Whether each source input appears as one of the kinds, in turn, or as all of them."""
    ranked: bool = True
    """Whether the pool is on the leaderboard."""


class ReferenceParams(PoolParams):
    split: Literal["train", "validation"] = "train"
    ranked: Literal[False] = False


class CapturedParams(Params):
    """What every sort of subject has."""

    layers: bool = False
    """Whether to capture every layer's neurons, which coverage needs."""
    tolerance: float | str | None = None
    normalise: str | None = None
    iou: float | None = None
    encoder: str | None = None
    """``auto`` or an encoder's name, to give each pool the column ``encoded``."""
    shards: PositiveInt = 1
    """How many jobs share the capture, and how many the encoding."""
    note: str = ""


class OnDatasetParams(CapturedParams):
    dataset: str
    """A key of ``datasets``."""
    reference: ReferenceParams | None = None
    pools: dict[Name, PoolParams] = {}

    @field_validator("pools")
    @classmethod
    def _no_pool_is_the_reference(cls, pools: dict[str, PoolParams]) -> dict[str, PoolParams]:
        if REFERENCE in pools:
            raise ValueError(f"{REFERENCE!r} belongs beside pools, not among them")
        return pools


class ModelParams(Params):
    """A model that the pipeline does not train, with the options of ``faultsift capture``."""

    model: str | None = None
    weights: Path | None = None
    classes: list[str] | None = None
    layer: str | None = None
    preprocess: str | None = None
    image_size: PositiveInt | tuple[PositiveInt, PositiveInt] | None = None
    task: str | None = None
    threshold: Annotated[float | list[float] | dict[str, float] | None, BeforeValidator(parse_threshold)] = (
        None
    )
    judge: str | None = None
    max_new_tokens: PositiveInt | None = None
    samples: NonNegativeInt = 0


class SubjectParams(OnDatasetParams):
    """A network that the pipeline trains."""

    architecture: str
    """A registered architecture, with any options."""
    training: Training = Training()
    most_seeds: PositiveInt | None = None
    """Train with only the first so many of ``seeds``, where training is slow."""


class ReadySubjectParams(OnDatasetParams, ModelParams):
    """A `model` from elsewhere on one of the `datasets`, or the outputs that its makers have `published`."""

    published: str | None = None
    fit: bool = False
    """Whether the model is a scikit-learn estimator that is first fitted to the training split."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.model is None) == (self.published is None):
            raise ValueError("give one of architecture, model and published")
        return self


class CampaignParams(Params):
    """The labelling of a user's own subject, and its gate. Most are options of ``faultsift gate``."""

    require: list[str] = Field(default=["drop(accuracy) <= 0.01"], min_length=1)
    batch: PositiveInt = 100
    """How many inputs are out to be labelled."""
    method: str = "sift"
    seed: NonNegativeInt = 0
    baseline: Name | None = None
    """Another subject, in place of the released model."""
    confidence: float = Field(default=0.95, gt=0, lt=1)
    keep_fixed: bool = False
    allow_collapse: bool = False
    allow_missing: bool = False
    allow_perfect: bool = False
    match: Literal["id", "content"] | None = None


class OwnSubjectParams(CapturedParams, ModelParams):
    """A user's ready `outputs`, or their `model` and its `data`."""

    outputs: Path | None = None
    data: Path | None = None
    reference: Path | None = None
    """Labelled inputs for a `model`, and otherwise the outputs on them."""
    labels: Path | None = None
    first_label: Literal[0, 1] = 0
    text_column: str | None = None
    label_column: str | None = None
    columns: Annotated[str | dict[str, Any], AfterValidator(parse_columns)] | None = None
    rows: str | None = None
    encoding: str | None = None
    images: str | None = None
    files: list[Path] = []
    """Files that the model reads, and that its code does not name."""
    graders: list[str] = []
    rubric: Path | None = None
    opinions: list[Name] = []
    """Other subjects, on the same inputs."""
    campaign: CampaignParams | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.outputs is None and (self.model is None or self.data is None):
            raise ValueError("give outputs, or else both model and data")
        if self.images and self.outputs is None:
            raise ValueError("images are for ready outputs: a model runs on its data")
        for_outputs = {
            *("outputs", "reference", "labels", "encoder", "shards", "note"),
            *("graders", "rubric", "opinions", "campaign"),
            *ReadOptions.__annotations__,
        }
        if self.outputs is not None and (for_model := sorted(self.model_fields_set - for_outputs)):
            raise ValueError(f"ready outputs need no {for_model[0]}: remove one of the two")
        return self


def _sort(subject: Any) -> str:
    keys = subject if isinstance(subject, dict) else getattr(subject, "model_fields_set", ())
    if "architecture" in keys or not {"outputs", "model", "weights", "data", "published"} & set(keys):
        return TRAINED
    return READY if "dataset" in keys or "published" in keys else OWN


AnySubject = Annotated[
    Annotated[SubjectParams, Tag(TRAINED)]
    | Annotated[ReadySubjectParams, Tag(READY)]
    | Annotated[OwnSubjectParams, Tag(OWN)],
    Discriminator(_sort),
]
