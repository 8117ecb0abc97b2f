"""The cars in KITTI's first tracking drives, with two detectors' boxes as DeepFusionMOT publishes them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from faultsift.datasets.base import DATASETS, Corpus
from faultsift.datasets.examples import Examples
from faultsift.datasets.fetch import Downloader, Remote
from faultsift.datasets.replies import PublishedSource
from faultsift.outputs.exchange.labels import read_labelled
from faultsift.outputs.table import Outputs

_HOME = (
    "https://raw.githubusercontent.com/wangxiyang2022/DeepFusionMOT/8f4e2d709753d374b0b55b19a631a0a6bf5af470"
)
_FRAMES = (154, 447, 233, 144, 314, 297, 270, 800, 390, 803, 294)
_FOLDERS = {
    "truth": "evaluation/KITTI/data/gt/label_02",
    "pointrcnn": "data/detections/3D/pointrcnn/training/Car",
    "rrc": "data/detections/2D/rrc/training/Car",
}
_BLOBS = {
    "truth": """
        14cd54d52e16a50f9a02462830468d3362e51818 0b947328eef1fc58ae1fd7e3ca1e887bde9d86a0
        7d4595ed4885f1ecd6fce4dc41350c47e43e31b0 507c362945a5c561b2747a7c31a2403fb35c053c
        9169f969a23fb14e9e290fa14fdc0f0a44336b3b d24658bf919c194bdaa24f9a36915637157a1da5
        b5825c772cf9de6edf336614ce682b1e93397485 9490bf087909e2546571d40d69bc1e0e1c95c0c2
        39f138904e4c5eb98187835fa8115f7e24352a1a b3a1618cb30e3a5a90a42ace6c2f54e7f8a9b2bb
        9dd9d449c7a31b9eff8f9f96b61a56b477513bf3""",
    "pointrcnn": """
        b73543b978a8542727f4994895aebe23d617a81f 0dbc894a0b5bada269dfc345cb8a68b7e23208f1
        dfb4dcf08b7295066074c54b5e22826f97d3fef2 c0a1d10c16e158955034a9d1a5923609f7d29169
        efe1a6b1f256abbf4465cd3da61e3a9591643864 ea7bcbd35f3a5fad722ee3f20c3dc59cb97d4bfd
        c551cf90e14d2111dd41d39b6e2f3170333f5b98 07d87dddf2edaae078f487ccc6204293ed7df10f
        35ccfb24685f38da3257798693cf16549eb7547f 709f235b9254b891c475641ed5b7b6166a0d68ba
        881a83bad5d7afaed4629a31c2b907f5b121c3a2""",
    "rrc": """
        46f7bd18908cd1f3b70af99a30fe7e0e2fe31160 b80662d518ed7b3f15ca4450595822d4170d96b7
        a7ff0fbca84368f2c32f1cf06a75731d5cddf956 687029147f7b4faf14f01a498faff3370ccf4496
        846c0bcfc0a51b5d0a60d1e3b3245805e9eae7ae 0aa7b85cbbd37401c2aca31e4f73e48448a77003
        a065a4c045f932a32eee180d96dc56451d9916bc b09ab65895ddb9bbf27ad3de3742d91588c150b1
        8c708a3c25c9c67c61a2764a2de236d033d22c9e 8d2831fdd70ece164641a437fe404be391c2cf63
        94b3f59190e57458d4d423ee0b92208d9ea5affa""",
}
_FILES = {
    (part, drive): Remote(f"kitti/{part}/{drive:04}.txt", f"{_HOME}/{folder}/{drive:04}.txt", f"git:{blob}")
    for part, folder in _FOLDERS.items()
    for drive, blob in enumerate(_BLOBS[part].split())
}


@DATASETS.register("kitti")
@dataclass(frozen=True, kw_only=True)
class Kitti(PublishedSource):
    """KITTI: the names of 4,146 frames of 11 drives, with their cars' boxes and two detectors'."""

    citation = "Geiger, Lenz and Urtasun, Are we ready for Autonomous Driving?"
    files = (*_FILES.values(), *(f"kitti/{part}.json.gz" for part in _FOLDERS))
    systems = ("pointrcnn", "rrc")

    def load(self, store: Downloader) -> Corpus:
        frames = self.detector(self.systems[0], store)
        return Corpus(Examples(np.asarray(frames.input), frames.ids))

    def outputs(self, name: str, examples: Examples, store: Downloader) -> Outputs:
        """One detector's boxes, in the order of the frames, with the other's as an opinion."""
        pool = self.detector(self.system(name), store)
        (other,) = set(self.systems) - {self.system(name)}
        return pool.take(np.sort(pool.rows(examples.ids))).with_opinion(self.detector(other, store), other)

    def detector(self, system: str, store: Downloader) -> Outputs:
        """Its labelled outputs on all frames. A mirror may hold them in COCO's format."""
        if (truth := store.mirrored("kitti/truth.json.gz")) and (
            said := store.mirrored(f"kitti/{system}.json.gz")
        ):
            return read_labelled(said, truth, images=str(truth))
        paths = {key: store.fetch(remote) for key, remote in _FILES.items() if key[0] in (system, "truth")}
        return Outputs.concatenate(read_drive(system, *each, paths) for each in enumerate(_FRAMES))


def read_drive(system: str, drive: int, frames: int, paths: Mapping[tuple[str, int], Path]) -> Outputs:
    """Vans and the regions that KITTI leaves out are crowds. PointRCNN's scores are logits."""
    true: list[dict[str, list[Any]]] = [defaultdict(list) for _ in range(frames)]
    for frame, _, kind, *numbers in map(str.split, paths["truth", drive].read_text().splitlines()):
        if kind in ("Car", "Van", "DontCare"):
            for key, value in (("boxes", numbers[3:7]), ("labels", 0), ("iscrowd", kind != "Car")):
                true[int(frame)][key].append(value)
    rows = np.loadtxt(paths[system, drive], delimiter=",")
    corners, scores = (rows[:, 1:5], rows[:, 5]) if system == "rrc" else (rows[:, 2:6], expit(rows[:, 6]))
    owned = (rows[:, 0] == frame for frame in range(frames))
    return Outputs(
        task="detection",
        boxes=[{"boxes": corners[own], "labels": [0] * own.sum(), "scores": scores[own]} for own in owned],
        labels=[each or "nothing" for each in true],
        classes=["car"],
        ids=10_000 * drive + np.arange(frames),
        input=[f"{drive:04}/{frame:06}.png" for frame in range(frames)],
        attributes={"drive": [drive] * frames},
    )
