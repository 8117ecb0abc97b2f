"""EVOUNA's Natural Questions, with five systems' answers and people's verdicts."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from faultsift.datasets.base import DATASETS
from faultsift.datasets.fetch import Downloader, Remote
from faultsift.datasets.replies import Reply, ReplySource, read_unpacked

_FILE = Remote(
    "evouna/NQ.json",
    "https://raw.githubusercontent.com/wangcunxiang/QA-Eval/90007d39d4ef0720984f80d56a586c66d6241e70/EVOUNA/NQ.json",
    "sha256:617c7fd95fe4177f39e2304c943cc0abbdbf539bc8a4fb61aeaef255bed503a1",
)


@DATASETS.register("evouna")
@dataclass(frozen=True, kw_only=True)
class Evouna(ReplySource):
    """EVOUNA: 3,019 questions on which people judged five systems' answers."""

    citation = "Wang et al., Evaluating Open-QA Evaluation"
    files = (_FILE, f"{_FILE.path}.gz")
    systems = ("gpt4", "chatgpt", "gpt35", "fid", "newbing")

    def replies(self, store: Downloader) -> Iterator[Reply]:
        for row, each in enumerate(json.loads(read_unpacked(store, _FILE))):
            if not each["improper"] and all(each[f"judge_{name}"] is not None for name in self.systems):
                asked = str(row), each["question"], each["golden_answer"]
                for name in self.systems:
                    yield Reply(*asked, name, each[f"answer_{name}"], each[f"judge_{name}"])
