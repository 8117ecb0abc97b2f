"""The socket, and the server on it."""

import html
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import Context
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import FastAPI

from faultsift.core.errors import FaultsiftError

_LAST_WORDS = 5
"""Seconds that requests get to finish when the server stops."""


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Port 0 is any that is free."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise FaultsiftError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or small replies wait for 40 ms
    return listener


def address(host: str, port: int, token: str | None) -> str:
    """What to open in a browser."""
    name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/" + (f"?token={token}" if token else "")


@contextmanager
def private_link(target: str) -> Iterator[str]:
    """A page that only this user can read, and that leads to `target`. Anyone can read a command line."""
    with TemporaryDirectory(prefix="faultsift-") as folder:
        page = Path(folder, "open.html")
        page.touch(0o600)
        page.write_text(f'<meta http-equiv="refresh" content="0; url={html.escape(target)}">')
        yield page.as_uri()


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Answer requests until interrupted. They are not logged, since an address may hold the token."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=_LAST_WORDS,
    )
    with suppress(KeyboardInterrupt):
        # Each request is work of its own: to the guard of writers, it must not be part of the command's.
        Context().run(uvicorn.Server(config).run, [listener])
