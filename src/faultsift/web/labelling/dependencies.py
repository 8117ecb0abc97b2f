"""What the endpoints and pages about pools are given."""

from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request

from faultsift.web.labelling.pools import PoolStore
from faultsift.web.labelling.served import ServedPool, check_sighted


async def _store(request: Request) -> PoolStore:
    return request.app.state.store


Pools = Annotated[PoolStore, Depends(_store)]


def _served(
    pool: str,
    store: Pools,
    fingerprint: Annotated[str | None, Query(include_in_schema=False)] = None,
    blind: Annotated[bool, Query(include_in_schema=False)] = False,
) -> ServedPool:
    served = store.get(pool)
    if fingerprint not in (None, served.fingerprint):
        raise HTTPException(409, f"The server now holds another pool, {served.name}. Reload the page.")
    return served.blinded(store.blind) if blind or store.blind else served


Pool = Annotated[ServedPool, Depends(_served)]


def sighted(served: Pool) -> None:
    check_sighted(served.blind)


SIGHTED = [Depends(sighted)]
"""For the endpoints that cannot but tell what a model said."""
