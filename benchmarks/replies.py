"""The commands on a language model's long replies."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Figure, report
from benchmarks.sift import ONE_THREAD, apart
from faultsift.core.arrays import Ints
from faultsift.labelling.from_files import open_campaign
from faultsift.outputs.read import read_outputs
from faultsift.outputs.table import Outputs

VOCABULARY = 60_000
ENVIRONMENT = os.environ | ONE_THREAD | {"PYTHONDONTWRITEBYTECODE": ""}
NEXT, STATUS = "campaign next pool.parquet --count 20", "campaign status pool.parquet"
OTHERS = {
    "rank": "rank pool.parquet",
    "report": "report labelled.parquet",
    "slices": "slices labelled.parquet",
    "suspects": "suspects classified.parquet",
    "gate": "gate pool.parquet --accuracy 0.8",
}


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def texts(rng: np.random.Generator, topics: Ints, length: int) -> list[str]:
    """Sentences of about `length` words in all, by Zipf's law. A fifth of the words depend on the topic."""
    letters = np.random.default_rng(0).choice(list("etaoinshrdlucmfwypvbg"), (VOCABULARY, 12))
    plain = ["".join(each[: 2 + int(np.log(rank + 1) / 1.5)]) for rank, each in enumerate(letters)]
    forms = np.array([[word, f"{word},", f"{word}.", word.title()] for word in plain], dtype=object)
    odds = np.cumsum(1 / (np.arange(VOCABULARY) + 2.7))
    made = []
    for topic in topics:
        count = rng.integers(length // 2, 3 * length // 2)
        ranks = np.searchsorted(odds, odds[-1] * rng.random(count))
        ranks = (ranks + (rng.random(count) < 0.2) * 500 * (topic + 1)) % VOCABULARY
        form = np.digitize(rng.random(count), [0.88, 0.94])
        form[np.roll(form == 2, 1)] = 3
        made.append(" ".join(forms[ranks, form]))
    return made


def replies(count: int) -> Outputs:
    """Replies of 300 words to prompts of 120, with a log-probability. One topic in forty often fails."""
    rng = np.random.default_rng(count)
    topics, log_prob = rng.integers(40, size=count), -rng.gamma(2, 0.2, count)
    fails = rng.random(count) < np.where(topics == 0, 0.6, -0.25 * log_prob)
    return Outputs(
        input=texts(rng, topics, 120),
        output=texts(rng, topics, 300),
        signals={"log_prob": log_prob},
        labels=np.where(fails, "fail", "pass"),
    )


def write_pools(folder: Path, count: int) -> None:
    """The replies with their verdicts and without, and a classifier that reads them."""
    pool = replies(count)
    pool.save(folder / "labelled.parquet")
    pool.without_labels().save(folder / "pool.parquet")
    logits = np.random.default_rng(0).normal(2 * pool.faults - 1)
    Outputs(logits=logits, input=pool.output, labels=pool.labels).save(folder / "classified.parquet")


def answer(folder: Path) -> None:
    """Give the campaign a tenth of the verdicts, and 100 at most."""
    pool = read_outputs(folder / "labelled.parquet")
    truth = dict(zip(pool.ids, pool.task.show_all(pool.labels), strict=True))
    with open_campaign(folder / "pool.parquet") as campaign:
        campaign.record({name: truth[name] for name in campaign.next(min(100, len(truth) // 10))})


def cost(folder: Path, command: str, repeats: int = 1) -> Cost:
    """The CPU time and peak memory of the quickest run."""
    costs, words = [], [sys.executable, "-m", "faultsift", *shlex.split(command)]
    for _ in range(repeats):
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(words, cwd=folder, env=ENVIRONMENT, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 3, 4):  # a gate may fail, or be undecided
            raise RuntimeError(f"{command} failed: {(folder / 'log').read_text()}")
        costs.append(Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9))
    return min(costs)


def costs(count: int, repeats: int) -> dict[str, Cost]:
    with TemporaryDirectory() as name:
        apart(write_pools, folder := Path(name), count)  # or each command would inherit this one's peak
        # A `status` is quickest while there are no answers, and a `next` is slower once there are.
        found = {"first next": cost(folder, NEXT), "status": cost(folder, STATUS, repeats)}
        apart(answer, folder)
        found["later next"] = cost(folder, NEXT, repeats)
        found["later status"] = cost(folder, STATUS)
        return found | {name: cost(folder, command) for name, command in OTHERS.items()}


def figures() -> Iterator[Figure]:
    costs(200, repeats=1)  # so that no timed command compiles a module
    usual, method = costs(10_000, repeats=3), "10,000 replies of 300 words to prompts of 120; CPU time"
    for which, most in (("first", 6), ("later", 2)):
        own, status = usual[f"{which} next"].seconds, usual["status"].seconds
        what, readings = f"The {which} `next`, over `status`", f"{own:.2f} s against {status:.2f} s"
        yield Figure(what, own / status, "×", "at most", most, method, readings)

    large = costs(100_000, repeats=1)
    method = "The worst of `next`, `status`, `rank`, `report`, `slices`, `suspects` and `gate`"
    readings = ", ".join(f"{name} {each.gigabytes:.2f}" for name, each in large.items())
    memory = max(each.gigabytes for each in large.values())
    yield Figure("Memory for 100,000 replies", memory, "GB", "at most", 2.5, method, readings)
    readings = ", ".join(f"{name} {usual[name].seconds:.1f} to {large[name].seconds:.1f} s" for name in large)
    growth = max(large[name].seconds / usual[name].seconds for name in large)
    yield Figure("Time for 100,000 replies, over 10,000", growth, "×", "at most", 12, method, readings)


if __name__ == "__main__":
    report("replies", "Long replies", figures())
