"""Stands in for a team's data, training and labellers, in docs/tutorials/weekly.md.

python shop.py collect N           adds N made-up reviews to reviews.csv
python shop.py train N             fits a model to N others, and saves it as model.joblib
python shop.py label NAME [NAME…]  shares the batch out, and saves each part in labels/model/
"""

import csv
import random
import sys
from pathlib import Path

WORDS = {
    "praise": [f"{word}{number}" for word in ("fine", "quick", "sturdy") for number in range(20)],
    "complaint": [f"{word}{number}" for word in ("late", "broken", "rude") for number in range(20)],
}


def review(number):
    """A text and its true class. Later customers write more."""
    rng = random.Random(number)
    truth = rng.choice(list(WORDS))
    words = rng.sample(WORDS[truth], 3 if number <= 1100 else 5)
    return f"order {number:04}: {' '.join(words)}", truth


def collect(count):
    path = Path("reviews.csv")
    lines = path.read_text().splitlines() if path.exists() else ["id,text"]
    lines += (f"{number},{review(number)[0]}" for number in range(len(lines), len(lines) + int(count)))
    path.write_text("\n".join(lines) + "\n")


def train(count):
    import joblib
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    texts, truths = zip(*(review(10**6 + number) for number in range(int(count))), strict=True)
    joblib.dump(make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, truths), "model.joblib")


def label(*names):
    with Path("results/model/to-label.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"label": review(int(row["id"]))[1]} for row in csv.DictReader(file)]
    for place, name in enumerate(names):
        with Path(f"labels/model/{name}.csv").open("x", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows[place :: len(names)])


if __name__ == "__main__":
    {"collect": collect, "train": train, "label": label}[sys.argv[1]](*sys.argv[2:])
