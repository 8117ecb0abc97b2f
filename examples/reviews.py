"""List the reviews that a sentiment model from the Hugging Face hub most likely gets wrong.

    python examples/reviews.py [REVIEWS.csv]

The file needs a column of texts. The sample beside this script is made up.
"""

import sys
from pathlib import Path

import faultsift as fs

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def main(reviews: Path) -> None:
    pool = fs.capture(MODEL, reviews, path="reviews.parquet")
    suspects = fs.rank(pool, budget=5)
    suspects["review"] = pool.input[pool.rows(suspects["id"])]
    print(suspects.to_string(index=False))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_suffix(".csv"))
