"""Detectors: the speed of the simple rule, and on KITTI the worth of Sift and of the audit for recall."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import faultsift as fs
from benchmarks.harness import STORE, Figure, report, seconds
from faultsift.datasets.sources.kitti import Kitti
from faultsift.outputs.exchange.export import write_csv
from faultsift.ranking.base import RANKERS
from faultsift.ranking.streaming import rank_file

BOXES, CLASSES, FRAMES = 100, 80, 200


def speed(count: int) -> Figure:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        results, images, out = (Path(name, each) for each in ("results.json", "images.json", "out.csv"))
        pictures = [{"id": n, "file_name": f"{n}.jpg", "width": 640, "height": 480} for n in range(count)]
        categories = [{"id": n, "name": f"class {n}"} for n in range(CLASSES)]
        images.write_text(json.dumps({"images": pictures, "categories": categories}))
        with results.open("w") as file:
            for picture in range(count):
                places, scores = rng.uniform(2, 240, (BOXES, 4)).round(2), rng.beta(0.5, 3, BOXES).round(4)
                rows = zip(
                    rng.integers(CLASSES, size=BOXES).tolist(), places.tolist(), scores.tolist(), strict=True
                )
                boxes = [{"image_id": picture, "category_id": c, "bbox": b, "score": s} for c, b, s in rows]
                file.write(("," if picture else "[") + json.dumps(boxes)[1:-1])
            file.write("]")

        def rank() -> None:
            ranker = RANKERS.create("product")
            write_csv(out, rank_file(ranker, results, None, None, budget=None, seed=0, images=str(images)))

        ours, peer = seconds(rank), seconds(lambda: json.loads(results.read_text()))
    method = f"{count:,} pictures of {BOXES} boxes, file to CSV: {ours:.1f} CPU seconds against {peer:.1f}."
    return Figure("Ranking with the simple rule", ours / peer, "× json.load", "at most", 2, method)


def sift(pools: dict[str, fs.Outputs], drives: str, rows: np.ndarray) -> Iterator[Figure]:
    pair = [pool.take(rows) for pool in pools.values()]
    helped = [one.with_opinion(other, "other") for one, other in zip(pair, pair[::-1], strict=True)]
    for name, both, target in (("alone", pair, 0.25), ("with the other as an opinion", helped, 0.333)):
        rule, ours = np.transpose(
            [fs.evaluate(one, ["product", "sift"], repeats=1)["apfd_normalized"] for one in both]
        )
        readings = (f"{n} {a:.3f} to {b:.3f}" for n, a, b in zip(pools, rule, ours, strict=True))
        closed = np.mean((ours - rule) / (1 - rule))
        method = f"APFD* of the simple rule and of Sift, one seed: {', '.join(readings)}."
        yield Figure(
            f"Sift {name}, {drives}",
            float(closed),
            "of the way to a perfect order",
            "at least",
            target,
            method,
        )


def recall(name: str, pool: fs.Outputs, runs: int) -> Iterator[Figure]:
    hits, misses = pool.task.counts(pool.predicted, pool.labels)[:2]
    exact, hidden, found = hits.sum() / (hits + misses).sum(), pool.without_labels(), []
    for seed in range(runs):
        campaign = fs.Campaign(hidden, method="random", seed=seed)
        drawn = campaign.audit(FRAMES, metric="recall")
        campaign.record({each: pool.labels[pool.row_of[each]] for each in drawn})
        estimate = campaign.estimate("recall")
        found.append((estimate.value, estimate.low, estimate.high))
    value, low, high = np.transpose(found)
    rng = np.random.default_rng(0)
    plain = np.array([rng.choice(len(pool), FRAMES, replace=False) for _ in range(5_000)])
    plain = hits[plain].sum(axis=1) / (hits + misses)[plain].sum(axis=1)
    method = f"{runs} audits of {FRAMES} frames. Recall {exact:.3f}, mean width {np.mean(high - low):.3f}."
    held, error = np.mean((low <= exact) & (exact <= high)), np.mean((value - exact) ** 2)
    yield Figure(f"{name}: intervals that hold the recall", 100 * held, "%", "at least", 94, method)
    yield Figure(
        f"{name}: squared error in recall",
        error / np.mean((plain - exact) ** 2),
        "× a plain sample's",
        "at most",
        0.5,
        method,
    )


def figures() -> Iterator[Figure]:
    yield speed(100_000)
    pools = {name: Kitti().detector(name, STORE) for name in Kitti.systems}
    drive = pools["rrc"].attributes["drive"].to_numpy()
    for drives, rows in {
        "on the KITTI drives that shaped it": drive < 5,
        "on the other drives": drive >= 5,
    }.items():
        yield from sift(pools, drives, rows)
    for name, pool in pools.items():
        yield from recall(name, pool, 150)


if __name__ == "__main__":
    report("detection", "Detectors", figures())
