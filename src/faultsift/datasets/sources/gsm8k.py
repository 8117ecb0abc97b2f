"""GSM8K's test problems, with four models' worked solutions."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from faultsift.datasets.base import DATASETS
from faultsift.datasets.fetch import Downloader, Remote
from faultsift.datasets.replies import Reply, ReplySource, read_unpacked

_FILE = Remote(
    "gsm8k/example_model_solutions.jsonl",
    "https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/"
    "grade_school_math/data/example_model_solutions.jsonl",
    "sha256:4bc62db838f8418365d51c627bd66294cbdca9fb7f01519cb13f0dce8c51580b",
)


@DATASETS.register("gsm8k")
@dataclass(frozen=True, kw_only=True)
class Gsm8k(ReplySource):
    """GSM8K: 1,319 problems of school maths, with four models' solutions marked by their final answers."""

    citation = "Cobbe et al., Training Verifiers to Solve Math Word Problems"
    files = (_FILE, f"{_FILE.path}.gz")
    systems = ("175b_verification", "175b_finetuning", "6b_verification", "6b_finetuning")

    def replies(self, store: Downloader) -> Iterator[Reply]:
        for row, each in enumerate(map(json.loads, read_unpacked(store, _FILE).splitlines())):
            asked = str(row), each["question"], each["ground_truth"].rpartition("A:")[2].strip()
            for name in self.systems:
                yield Reply(*asked, name, each[name]["solution"], each[name]["is_correct"])
