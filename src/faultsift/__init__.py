"""Find the most faults in a neural network for the fewest labels.

Names load on first use, so importing the package costs nothing and reading a table never imports torch.
"""

import sys
from typing import TYPE_CHECKING

from faultsift.core.lazy import lazy_exports
from faultsift.core.missing import LastFinder

if TYPE_CHECKING:
    from faultsift import art as art
    from faultsift import coverage as coverage
    from faultsift import ranking as ranking
    from faultsift.core.errors import FaultsiftError as FaultsiftError
    from faultsift.explain.slices import slices as slices
    from faultsift.explain.suspects import suspects as suspects
    from faultsift.generation.behaviour.run import behaviour as behaviour
    from faultsift.generation.joint.generate import generate as generate
    from faultsift.generation.perturbation.attack import attack as attack
    from faultsift.grading.run import grade as grade
    from faultsift.labelling.campaign import Campaign as Campaign
    from faultsift.labelling.comparison import compare as compare
    from faultsift.networks.inference.capture import capture as capture
    from faultsift.networks.inference.encode import encode as encode
    from faultsift.outputs.read import read_outputs as read_outputs
    from faultsift.outputs.table import Outputs as Outputs
    from faultsift.ranking.evaluation.evaluate import evaluate as evaluate
    from faultsift.ranking.rank import rank as rank
    from faultsift.reporting.inspection.report import report as report

__version__ = "0.1.0"

sys.meta_path.append(LastFinder)

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Campaign": "labelling.campaign",
        "FaultsiftError": "core.errors",
        "Outputs": "outputs.table",
        "art": "art",
        "attack": "generation.perturbation.attack",
        "behaviour": "generation.behaviour.run",
        "capture": "networks.inference.capture",
        "compare": "labelling.comparison",
        "coverage": "coverage",
        "encode": "networks.inference.encode",
        "evaluate": "ranking.evaluation.evaluate",
        "generate": "generation.joint.generate",
        "grade": "grading.run",
        "rank": "ranking.rank",
        "ranking": "ranking",
        "read_outputs": "outputs.read",
        "report": "reporting.inspection.report",
        "slices": "explain.slices",
        "suspects": "explain.suspects",
    },
)
