"""A transcript's character error rate."""

from dataclasses import dataclass

from faultsift.metrics.base import METRICS
from faultsift.metrics.wer import Wer


@METRICS.register("cer")
@dataclass(frozen=True)
class Cer(Wer):
    """As `wer`, in characters and with the spaces. It suits OCR, and scripts that do not part their words."""

    characters = True
