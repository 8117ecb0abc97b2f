"""Planted failure modes: how often all four are named from 150 labels, and how good their shares are.

python -m benchmarks.failure_modes
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Figure, report
from benchmarks.planted_modes import DESIGN, HELD_OUT, Planted, label, long_words, plant
from faultsift.labelling.explanations.failure_modes import OTHER

FIRST_SEED = 1000
SETTINGS = {  # the modes, how they are planted, the labels, the audit's share of those, and the runs
    "design modes": (DESIGN, {}, 150, 1 / 3, 40),
    "held-out modes": (HELD_OUT, {}, 150, 1 / 3, 100),
    "held-out modes, notes alone": (HELD_OUT, {"marked": 0}, 150, 1 / 3, 40),
    "held-out modes, half the notes empty": (HELD_OUT, {"empty": 0.5}, 150, 1 / 3, 40),
    "held-out modes, 600 audit labels": (HELD_OUT, {}, 600, 1, 20),
}


def named(planted: Planted, table) -> dict[int, object]:
    """The first row that names each mode.

    At least four fifths of its examples are of that mode, and its description has a keyword of the mode's.
    """
    found = {}
    for row in table[table.description != OTHER].itertuples():
        ((mode, count),) = Counter(planted.modes[planted.pool.rows(row.examples)]).most_common(1)
        if count >= 0.8 * len(row.examples) and long_words(row.description) & planted.keywords[mode]:
            found.setdefault(mode, row)
    return found


def figures() -> Iterator[Figure]:
    for title, (modes, options, labels, audit_share, runs) in SETTINGS.items():
        whole, noted, rows, held, widths, errors, plain = [], [], [], [], [], [], []
        for seed in range(FIRST_SEED, FIRST_SEED + runs):
            planted = plant(modes, seed, **options)
            campaign = label(planted, seed, labels, audit_share)
            table = campaign.failure_modes()
            noted.append(len({planted.modes[int(each.id)] for each in campaign.labels() if each.note}) == 4)
            rows.append(len(table))
            truth = np.bincount(planted.modes[planted.modes >= 0]) / np.count_nonzero(planted.modes >= 0)
            whole.append(len(found := named(planted, table)) == 4)
            for mode, row in found.items():
                held.append(row.low <= truth[mode] <= row.high)
                widths.append(row.high - row.low)
                errors.append(abs(row.share - truth[mode]))
                plain.append(abs(row.faults / table.faults.sum() - truth[mode]))
        audited = labels * audit_share
        method = f"{runs} campaigns on 2,000 made-up replies; {audited:.0f} of {labels} labels are random."
        readings = f"{np.mean(noted):.0%} had a note on every mode; {np.mean(rows):.1f} rows a table"
        what = f"All four named: {title}"
        yield Figure(what, 100 * np.mean(whole), "% of runs", "at least", 80, method, readings)
        method = f"{len(held)} intervals at 95 %, {np.mean(widths):.2f} wide."
        readings = (
            f"the share is {np.mean(errors):.3f} off, and that among the faults found {np.mean(plain):.3f}"
        )
        yield Figure(
            f"Intervals that hold: {title}", 100 * np.mean(held), "%", "at least", 94, method, readings
        )


if __name__ == "__main__":
    report("failure_modes", "Failure modes", figures())
