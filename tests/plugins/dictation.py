"""A task whose answer is the right text."""

from dataclasses import dataclass

from faultsift.outputs.tasks.base import TASKS, no_answer
from faultsift.outputs.tasks.objects import ObjectTask


@TASKS.register("dictation")
@dataclass(frozen=True, eq=False)
class Dictation(ObjectTask):
    """The words that were said, in any order."""

    holds = ("output",)

    def predict(self, pool, columns):
        return pool.output

    def parse(self, answer, first_label=0):
        return no_answer(answer) or str(answer).strip()

    def show(self, label):
        return label

    def compare(self, predicted, label, of):
        said, true = set(predicted.split()), set(label.split())
        return len(said & true), len(true - said), len(said - true), len(said ^ true)
