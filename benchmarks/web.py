"""Labelling a pool of 100,000 through ``faultsift serve``: one person, eight clients, and a review."""

import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np

from benchmarks.harness import Figure, report
from faultsift.labelling.from_files import open_campaign
from faultsift.outputs.table import Outputs
from tests.browser import chromium
from tests.web.serving import server

SIZE, CLASSES, WIDTH = 100_000, 10, 64
PRESSES, PAUSE = 100, 0.5
CLIENTS, EACH = 8, 50
ANSWERS, OPENINGS = 20_000, 5

# From the key's own time stamp to the end of the first frame that is painted with another input.
STOPWATCH = """() => {
  const id = document.getElementById("id");
  const before = id.textContent;
  const changed = () => id.textContent !== "" && id.textContent !== before;
  window.reading = new Promise((resolve) => addEventListener("keydown", (event) => {
    const held = changed();
    const look = () => changed()
      ? setTimeout(() => resolve([performance.now() - event.timeStamp, held]))
      : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, { once: true }));
  return before;
}"""
LISTED = (
    f"""() => document.getElementById("range")?.textContent.endsWith("of {ANSWERS:,}") && performance.now()"""
)


def write_pool(path: Path) -> dict[str, str]:
    """Save the outputs of a model that is sometimes wrong, and return each input's true class."""
    rng = np.random.default_rng(0)
    centres, labels = 0.45 * rng.normal(size=(CLASSES, WIDTH)), rng.integers(CLASSES, size=SIZE)
    trace = (centres[labels] + rng.normal(size=(SIZE, WIDTH))).astype(np.float32)
    texts = [f"Input {row}. " + "Some words to lay out. " * 20 for row in range(SIZE)]
    pool = Outputs(logits=trace @ centres.T - (centres**2).sum(axis=1) / 2, trace=trace, input=texts)
    pool.save(path)
    return dict(zip(pool.ids, map(str, labels), strict=True))


def key_presses(address: str, truth: Mapping[str, str]) -> Figure:
    with chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        page.wait_for_selector("#confirm:enabled", timeout=600_000)
        readings = []
        for _ in range(PRESSES):
            time.sleep(PAUSE)
            page.keyboard.press(truth[page.evaluate(STOPWATCH)])
            readings.append(page.evaluate("window.reading"))
        page.wait_for_selector("#last:has-text('Saved')")
    waits, held = zip(*readings, strict=True)
    return Figure(
        "From a key press to the next input on screen, 95th percentile",
        float(np.percentile(waits, 95)),
        "ms",
        "at most",
        100,
        f"Sift on {SIZE:,} texts of {CLASSES} classes, traces of {WIDTH}. {PRESSES} presses in Chromium, "
        f"each {PAUSE} s after its input appeared. The page holds two inputs ahead, and had the next one for "
        f"{sum(held)} presses. Wall clock: median {np.median(waits):.0f} ms, longest {max(waits):.0f} ms. "
        f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.",
    )


def review(address: str) -> Figure:
    """The server was just started on the campaign's file, so nothing is warm at the first opening."""
    with chromium() as browser:
        page, readings = browser.new_page(), []
        for _ in range(OPENINGS):
            page.goto(f"{address}pools/main/review", wait_until="commit")
            readings.append(page.wait_for_function(LISTED, timeout=600_000).json_value())
    return Figure(
        f"Opening the review page at {ANSWERS:,} answers, the slowest time",
        max(readings),
        "ms",
        "at most",
        1000,
        f"From the start of the navigation to the first frame with the answers listed, {OPENINGS} times in "
        f"Chromium, on the same pool and a server that had just started. Wall clock: "
        f"{', '.join(f'{reading:.0f}' for reading in readings)} ms. Load average {os.getloadavg()[0]:.1f}.",
    )


def label_as(name: str, address: str, truth: Mapping[str, str]) -> list[tuple[str, str, str]]:
    """Label without a pause, and return the id, label and name of each answer that the server accepted."""
    given = []
    with httpx.Client(base_url=f"{address}api/pools/main", timeout=600, trust_env=False) as web:
        for _ in range(EACH):
            (shown,) = web.post("next", json={"by": name}).raise_for_status().json()
            label = truth[shown["id"]]
            web.post("labels", json={"labels": {shown["id"]: label}, "by": name}).raise_for_status()
            given.append((shown["id"], label, name))
    return given


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        truth = write_pool(pool := Path(folder, "pool.parquet"))
        names = [f"client {number}" for number in range(CLIENTS)]
        with server(folder, pool, "--no-token") as address:
            yield key_presses(address, truth)
            start = time.perf_counter()
            with ThreadPoolExecutor(CLIENTS) as threads:
                given = [
                    one for some in threads.map(lambda n: label_as(n, address, truth), names) for one in some
                ]
            seconds = time.perf_counter() - start
        with open_campaign(pool) as campaign:
            kept = [(label.id, label.label, label.by) for label in campaign.labels()]
            done = {name for name, _, _ in kept}
            rest = [name for name in truth if name not in done][: ANSWERS - len(kept)]
            with campaign.transaction():
                for name in rest:
                    campaign.record({name: truth[name]})
        with server(folder, pool, "--no-token") as address:
            yield review(address)
    lost = len(set(given) - set(kept)) + abs(PRESSES - sum(by not in names for _, _, by in kept))
    repeated = sum(times - 1 for times in Counter(name for name, _, _ in given).values())
    yield Figure(
        "Labels lost or inputs handed out twice, with eight clients at once",
        lost + repeated,
        "labels",
        "at most",
        0,
        f"{CLIENTS} HTTP clients each labelled {EACH} inputs of the same pool, one at a time, at "
        f"{len(given) / seconds:.1f} labels a second in all. The server was then killed, and its file read: "
        f"{len(kept):,} labels with the browser's, {lost} lost, {repeated} repeated. "
        f"Load average {os.getloadavg()[0]:.1f}.",
    )


if __name__ == "__main__":
    report("web", "The web app", figures())
