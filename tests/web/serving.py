"""The app with no socket, on loopback in a thread, and as ``faultsift serve`` in a process of its own."""

import asyncio
import subprocess
import sys
import threading
from contextlib import contextmanager

import uvicorn
from fastapi.testclient import TestClient

from faultsift.cli.campaign.options import AUDIT_SHARE
from faultsift.labelling.from_files import open_campaign
from faultsift.web.access import Access
from faultsift.web.app import create_app
from faultsift.web.labelling.pictures import FolderPictures
from faultsift.web.labelling.pools import SERVED, PoolStore
from faultsift.web.labelling.served import ServedPool
from faultsift.web.server import listen

HOME = "http://127.0.0.1:8000"
LONGEST_HOLD = 1


def make_store(folder, pool=None, *, baseline=None, upload_limit=10**6, name="pool.parquet", **options):
    """`pool` is saved in `folder`, and served as if named on the command line."""
    served = None
    if baseline is not None:
        baseline.save(path := folder / "old.parquet")
        options["baseline"] = path
    if pool is not None:
        pool.save(path := folder / name)
        served = ServedPool(SERVED, name, path, open_campaign(path, **options), FolderPictures([folder]), 0.0)
    return PoolStore(folder / "uploads", served, upload_limit=upload_limit, audit_share=AUDIT_SHARE)


def client(folder, pool=None, *, access=None, plugins=(), **options):
    """No socket is opened."""
    app = create_app(make_store(folder, pool, **options), access or Access(), plugins)
    return TestClient(app, base_url=HOME)


class Site:
    """One server for many tests. Each gives it a pool, and may make it fail as networks do."""

    def __init__(self, address, folder):
        self.address = address
        self.app = create_app(make_store(folder), Access())
        self._faults = []
        self.answering = threading.Event()
        """While it is cleared, requests for data are held, each for at most `LONGEST_HOLD` seconds."""
        self.answering.set()

    def serve(self, folder, pool=None, **options):
        """As if the server had been killed, and started again on `pool`."""
        self.app.state.store = make_store(folder, pool, **options)
        self._faults.clear()

    @property
    def campaign(self):
        return self.app.state.store.get(SERVED).campaign

    def answers(self):
        return {label.id: (label.label, label.by) for label in self.campaign.labels()}

    def fail(self, how, part, times=1, method=""):
        """The next requests with `part` in their path: "drop" them, "lose" their replies, or "hang"."""
        self._faults += [(how, part, method)] * times

    def mend(self):
        """Hung requests go on."""
        self.answering.set()
        self._faults.clear()

    async def __call__(self, scope, receive, send):
        if scope["path"].startswith(("/api/", "/reports/")) and not self.answering.is_set():
            await asyncio.to_thread(self.answering.wait, LONGEST_HOLD)
        fault = next((f for f in self._faults if f[1] in scope["path"] and f[2] in scope["method"]), None)
        while fault in self._faults and fault[0] == "hang":
            await asyncio.sleep(0.05)
        if fault is None or fault[0] == "hang":
            await self.app(scope, receive, send)
            return
        self._faults.remove(fault)
        if fault[0] == "lose":
            await self.app(scope, receive, lambda message: asyncio.sleep(0))
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"9")]})


@contextmanager
def running_site(folder):
    with listen("127.0.0.1", 0) as listener:
        site = Site(f"http://127.0.0.1:{listener.getsockname()[1]}", folder)
        runner = uvicorn.Server(uvicorn.Config(site, log_config=None, lifespan="off", interface="asgi3"))
        thread = threading.Thread(target=runner.run, args=([listener],))
        thread.start()
        try:
            yield site
        finally:
            site.mend()
            runner.should_exit = True
            thread.join()
            site.app.state.queue.close()


@contextmanager
def server(folder, *arguments, port=0):
    """Yield the address that it prints. It is killed at the end, with no chance to tidy up."""
    command = [sys.executable, "-m", "faultsift", "serve", "--port", *map(str, (port, *arguments))]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = next((line.split()[1] for line in process.stdout if line.startswith("Open ")), None)
            assert address, "The server did not start."
            yield address
        finally:
            process.kill()
