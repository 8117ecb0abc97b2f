"""Checks of what a campaign's callers pass."""

import getpass
import math
import time
from numbers import Real
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.limits import check_range

_LONGEST_NAME = 200


def share(name: str, number: Any) -> float:
    check_range(name, number, 0, 1)
    return float(number)


def deadline(lease: object) -> float | None:
    """When a lease of so many seconds, taken now, ends."""
    if lease is None:
        return None
    if not isinstance(lease, Real) or not 0 <= float(lease) < math.inf:
        raise FaultsiftError(f"lease must be a number of seconds, or None for no limit, not {lease!r}.")
    return time.time() + float(lease)


def labeller(by: object) -> str:
    """The name to record: `by`, or else the user's login name."""
    if by is None:
        try:
            by = getpass.getuser()
        except (KeyError, OSError):  # a container's user often has no name
            by = "unknown"
    return str(by).encode(errors="replace").decode().strip()[:_LONGEST_NAME] or "unknown"
