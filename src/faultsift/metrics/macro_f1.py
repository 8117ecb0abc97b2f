"""The F1 score, averaged over the classes."""

from dataclasses import dataclass

from faultsift.metrics.base import METRICS
from faultsift.metrics.class_means import ClassMean
from faultsift.metrics.f1 import F1


@METRICS.register("macro-f1")
@dataclass(frozen=True)
class MacroF1(ClassMean, F1):
    """The mean F1 of the classes that occur or are predicted."""
