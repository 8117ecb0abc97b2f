"""Who may use the server: the names that it answers to, and its token."""

import ipaddress
import re
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass

from faultsift.core.errors import FaultsiftError

_LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})
_HOST_HEADER = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::\d{1,5})?")
_TOKEN = re.compile(r"[A-Za-z0-9._~-]{16,200}")


@dataclass(frozen=True)
class Access:
    """Its fields default to this machine alone, with no token. A server's own come from `of`."""

    names: frozenset[str] = _LOOPBACK
    token: str | None = None
    any_address: bool = False
    """Whether every numeric address will do as a name. Another site can only pass for us under its own."""

    @classmethod
    def of(
        cls, host: str, token: str | None = None, names: Iterable[str] = (), *, no_token: bool = False
    ) -> "Access":
        """The rules of a server on `host`. A missing token is made up, since a machine may have other users.

        Further `names` imply a proxy or a tunnel, and so other machines.
        """
        if token is not None and not _TOKEN.fullmatch(token):
            raise FaultsiftError(
                "The token must be 16 to 200 letters, digits or any of . _ ~ -. Leave it out to get one."
            )
        address = _address(host)
        remote = not (address.is_loopback if address else host.lower() == "localhost")
        further = {_host_name(name.lower()) or name for name in names}
        known = {*_LOOPBACK, host.lower(), *further, *([socket.gethostname().lower()] if remote else [])}
        if no_token and (remote or further):
            raise FaultsiftError("Other machines could use this server. Leave out --no-token.")
        token = None if no_token else token or secrets.token_urlsafe(24)
        return cls(frozenset(known), token, any_address=remote)

    def knows(self, host_header: str) -> bool:
        """Whether a request's Host names this server. Its port is free, since tunnels change it."""
        name = _host_name(host_header.lower())
        return name is not None and (name in self.names or (self.any_address and bool(_address(name))))

    def admits(self, offered: str | None) -> bool:
        return self.token is None or secrets.compare_digest(
            (offered or "").encode(errors="replace"), self.token.encode()
        )


def _host_name(header: str) -> str | None:
    parts = _HOST_HEADER.fullmatch(header)
    return (parts["address"] or parts["name"]) if parts else None


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
