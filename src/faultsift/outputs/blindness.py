"""Blind labelling, as batches, the terminal and the app all take it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Blindness:
    """A labeller sees nothing that a model said, but for an output that is judged. Sighted is None."""

    show: tuple[str, ...] = ()
    """The attributes that stay. Any other may hold a model's view."""
