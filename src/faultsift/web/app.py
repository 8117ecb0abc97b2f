"""The application: its routes, behind its guard."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from pathlib import Path

from fastapi import FastAPI

from faultsift import __version__
from faultsift.web import pages, reports
from faultsift.web.access import Access
from faultsift.web.art import api as art_api
from faultsift.web.art.queue import ExperimentQueue
from faultsift.web.guard import Guard
from faultsift.web.labelling import answers_api, decide_api, explain_api, upload_api
from faultsift.web.labelling import api as labelling_api
from faultsift.web.labelling.pools import PoolStore
from faultsift.web.refusals import Refusal, explain_errors


def create_app(store: PoolStore, access: Access, plugins: Sequence[Path] = ()) -> FastAPI:
    """The app, which closes `store` when it stops. Experiments load `plugins` in their own process."""
    queue = ExperimentQueue(plugins)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(store), closing(queue):
            yield

    app = FastAPI(
        title="faultsift",
        version=__version__,
        lifespan=lifespan,
        openapi_url="/api/openapi.json",
        docs_url=None,  # these two pages load their scripts from the internet
        redoc_url=None,
        responses={"4XX": {"model": Refusal}},
    )
    app.state.store, app.state.queue = store, queue
    for module in (labelling_api, answers_api, decide_api, explain_api, upload_api, art_api, reports, pages):
        app.include_router(module.router)
    explain_errors(app)
    app.add_middleware(Guard, access=access, upload_limit=store.upload_limit)
    return app
