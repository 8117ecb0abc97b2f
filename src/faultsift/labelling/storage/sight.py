"""Which of the audit's draws a labeller has come to."""

from collections.abc import Iterable, Sequence


class Sight:
    """Labellers work down a batch. So they have seen what lies above an input that they answered."""

    def __init__(self) -> None:
        self.unseen: set[int] = set()
        """The draws that nobody has passed over. Some have an answer by now."""
        self._passed: set[int] = set()
        self._places: dict[int, tuple[list[int], int]] = {}

    def draw(self, rows: Iterable[int]) -> None:
        self.unseen |= set(rows) - self._passed

    def hand(self, rows: Sequence[int]) -> None:
        """A batch, in the order in which it is shown."""
        rest = list(reversed(rows))
        self._places |= {row: (rest, len(rows) - place) for place, row in enumerate(rows)}

    def answer(self, rows: Iterable[int]) -> None:
        for rest, left in (self._places[row] for row in rows if row in self._places):
            self._passed.update(rest[left:])
            self.unseen.difference_update(rest[left:])
            del rest[left:]
