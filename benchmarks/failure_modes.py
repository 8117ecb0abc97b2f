"""Planted failure modes: how often all four are named from 150 labels, and how good their shares are.

python -m benchmarks.failure_modes
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Figure, report
from benchmarks.planted_modes import DESIGN, HELD_OUT, Planted, label, plant

RUNS = 100
LISTED = 6
SETTINGS = {
    "design modes": (DESIGN, {}),
    "held-out modes": (HELD_OUT, {}),
    "held-out modes, notes alone": (HELD_OUT, {"marked": 0}),
    "held-out modes, half the notes empty": (HELD_OUT, {"empty": 0.5}),
}


def named(planted: Planted, table) -> dict[int, object]:
    """The first of the `LISTED` largest rows that names each mode.

    At least four fifths of its examples are of that mode, and more of that mode's notes than of any other's
    share a word with its description.
    """
    found = {}
    for row in table.head(LISTED).itertuples():
        ((mode, count),) = Counter(planted.modes[planted.pool.rows(row.examples)]).most_common(1)
        words = {word for word in row.description.lower().replace(",", " ").split() if len(word) > 2}
        said = np.array([bool(words & set(note.lower().replace(",", " ").split())) for note in planted.notes])
        fits = [said[planted.modes == each].mean() for each in range(4)]
        if count >= 0.8 * len(row.examples) and np.argmax(fits) == mode and fits[mode]:
            found.setdefault(mode, row)
    return found


def figures() -> Iterator[Figure]:
    for title, (modes, options) in SETTINGS.items():
        whole, held, widths, errors, plain = [], [], [], [], []
        for seed in range(RUNS):
            planted = plant(modes, seed, **options)
            table = label(planted, seed).failure_modes()
            truth = np.bincount(planted.modes[planted.modes >= 0]) / np.count_nonzero(planted.modes >= 0)
            whole.append(len(found := named(planted, table)) == 4)
            for mode, row in found.items():
                held.append(row.low <= truth[mode] <= row.high)
                widths.append(row.high - row.low)
                errors.append(abs(row.share - truth[mode]))
                plain.append(abs(row.faults / table.faults.sum() - truth[mode]))
        method = f"{RUNS} campaigns of 150 labels, 50 of them audit, on 2,000 made-up replies"
        yield Figure(f"All four named: {title}", 100 * np.mean(whole), "% of runs", "at least", 80, method)
        method = (
            f"{len(held)} intervals at 95 %, {np.mean(widths):.2f} wide; the share is {np.mean(errors):.3f} "
            f"off, and the share among the faults found {np.mean(plain):.3f}"
        )
        yield Figure(f"Intervals that hold: {title}", 100 * np.mean(held), "%", "at least", 94, method)


if __name__ == "__main__":
    report("failure_modes", "Failure modes", figures())
