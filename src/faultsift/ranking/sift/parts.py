"""The options of Sift on which its set-up depends."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Parts:
    """Which parts of Sift are switched on."""

    trace: bool = True
    """Compare inputs by their traces. Otherwise, or without any, by their class scores."""
    layers: bool = True
    """Add the other hidden layers to the trace, where they were captured."""
    encoded: bool = True
    """Take a second opinion from the encoder's view, and compare inputs by it too."""
    words: bool = True
    """Where the inputs are texts, take a second opinion from their words."""
    reference: bool = True
    """Learn from the reference, where there is one."""
    regions: bool = True
    """Learn from the answers how the model is wrong in each broad region."""
    neighbours: bool = True
    """Let each answer speak for the inputs most like it."""
    clusters: bool = True
    """Try clusters that stand apart, and follow up those that turn out to be blind spots."""
