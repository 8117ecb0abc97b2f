"""Inputs that a script takes for nobody in particular are out only while its campaign is open."""

import atexit
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakValueDictionary

from faultsift.core.errors import FaultsiftError

_OPEN: WeakValueDictionary[str, "Sitting"] = WeakValueDictionary()


class Sitting:
    """One opening of a campaign. `release` frees the inputs that are out under a sitting's name."""

    def __init__(self, release: Callable[[str], None]) -> None:
        self.name = f"{socket.gethostname()} {os.getpid()} {secrets.token_hex(4)}"
        self._release = release
        _OPEN[self.name] = self

    def end(self) -> None:
        if _OPEN.pop(self.name, None):
            with suppress(FaultsiftError):  # then `has_ended` tells
                self._release(self.name)


def has_ended(name: str) -> bool:
    """Whether a sitting is known to be over, though it was killed or dropped before it could say so."""
    host, process, _ = name.rsplit(" ", 2)
    if host != socket.gethostname():
        return False
    if int(process) == os.getpid():
        return name not in _OPEN
    try:
        if os.name == "posix":
            os.kill(int(process), 0)  # signal 0 only asks
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


@atexit.register
def _end_all() -> None:
    for sitting in list(_OPEN.values()):
        sitting.end()
