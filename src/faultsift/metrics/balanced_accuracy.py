"""Recall, averaged over the classes."""

from dataclasses import dataclass

from faultsift.metrics.base import METRICS
from faultsift.metrics.class_means import ClassMean
from faultsift.metrics.recall import Recall


@METRICS.register("balanced-accuracy")
@dataclass(frozen=True)
class BalancedAccuracy(ClassMean, Recall):
    """The mean recall of the classes that occur."""
