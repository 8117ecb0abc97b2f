"""Answers to 301 of the Natural Questions, judged by people and by GPT-4."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from faultsift.datasets.base import DATASETS
from faultsift.datasets.fetch import Downloader, Remote
from faultsift.datasets.replies import Reply, ReplySource
from faultsift.datasets.text_files import read_csv

_FOLDER = "https://raw.githubusercontent.com/ehsk/OpenQA-eval/8b9317d0f0c92b52e1c71c0168dff74b5f76a5f4/data/"
_PEOPLE = Remote(
    "nq301/NQ301_human.tsv",
    _FOLDER + "NQ301_human.tsv",
    "sha256:45ea9fa6106eb3a094efef41de12ce5b0bc88522cf310bcdf99277d4d297890e",
)
_JUDGE = Remote(
    "nq301/NQ301_gpt-4.tsv",
    _FOLDER + "NQ301_gpt-4.tsv",
    "sha256:90ac9b7d868726908802d42d8f846b2f61e8bda557c352d8188a8965d9437ac6",
)
_GRADES = {"Yes": "pass", "No": "fail"}


@DATASETS.register("nq301")
@dataclass(frozen=True, kw_only=True)
class Nq301(ReplySource):
    """NQ301: 301 questions with 1,490 answers of unnamed systems, judged by people and by GPT-4."""

    citation = (
        "Kamalloo, Dziri, Clarke and Rafiei, Evaluating Open-Domain Question Answering in the Era of Large "
        "Language Models"
    )
    files = (_PEOPLE, _JUDGE)
    systems = ("all",)

    def replies(self, store: Downloader) -> Iterator[Reply]:
        def rows(file: Remote, last: str) -> Iterable[list[str]]:
            columns = ("id", "Model answer", "Acceptable?", last)
            return read_csv(store.fetch(file).read_bytes(), file.path, columns, delimiter="\t")

        graded = {(name, said): (_GRADES.get(word), why) for name, said, word, why in rows(_JUDGE, "gpt-4")}
        for name, said, word, question in rows(_PEOPLE, "Question"):
            yield Reply(name, question, "", "all", said, word == "Yes", *graded.get((name, said), ()))
