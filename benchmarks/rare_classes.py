"""Public pools with a rare class, for `benchmarks.metrics`.

The folder holds:

- ``tweets/labeled_data.csv``, from Davidson et al., *Automated Hate Speech Detection and the Problem of
  Offensive Language*;
- ``goemotions/{train,test}.tsv`` and ``labels.txt``, from Demszky et al., *GoEmotions*;
- ``published_outputs/NAME.npz``, with ``probs`` and ``label``, as for `benchmarks.audit`.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from faultsift.core.arrays import Bools
from faultsift.outputs.read import read_outputs
from faultsift.outputs.table import Outputs


def text_filter(train: pd.Series, taught: Bools, test: pd.Series, truth: Bools, name: str) -> Outputs:
    """TF-IDF with logistic regression, which tells one class from the rest."""
    words = TfidfVectorizer(sublinear_tf=True, min_df=2)
    model = LogisticRegression(C=10, solver="liblinear").fit(words.fit_transform(train), taught)
    return Outputs(
        probs=model.predict_proba(words.transform(test)), labels=truth * 1, classes=["other", name]
    )


def tweets(folder: Path, number: int = 0, name: str = "hate") -> Outputs:
    table = pd.read_csv(folder / "tweets" / "labeled_data.csv").sample(frac=1, random_state=0)
    texts, truth, half = table["tweet"], table["class"].to_numpy() == number, len(table) // 2
    return text_filter(texts[:half], truth[:half], texts[half:], truth[half:], name)


def emotion(folder: Path, name: str) -> Outputs:
    number = str((folder / "goemotions" / "labels.txt").read_text().split().index(name))
    columns = []
    for part in ("train", "test"):
        table = pd.read_csv(
            folder / "goemotions" / f"{part}.tsv", sep="\t", header=None, dtype=str, quoting=3
        )
        columns += [table[0], np.array([number in each.split(",") for each in table[1]])]
    return text_filter(*columns, name)


def published(folder: Path, name: str) -> Outputs:
    return read_outputs(folder / "published_outputs" / f"{name}.npz")


def rare_classes(folder: Path) -> dict[str, tuple[Outputs, str]]:
    """Each pool, and the name of its rare class."""
    return {
        "hate speech in tweets": (tweets(folder), "hate"),
        "cats in cifar10": (published(folder, "cifar10"), "3"),
        "alt.atheism in news20": (published(folder, "news20"), "0"),
        "amusement in GoEmotions": (emotion(folder, "amusement"), "amusement"),
    }
