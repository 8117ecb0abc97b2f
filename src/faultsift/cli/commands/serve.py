"""``faultsift serve``."""

import os
from pathlib import Path
from typing import Annotated

import typer

from faultsift.cli.campaign.options import (
    AUDIT_SHARE,
    AuditShare,
    Setup,
    check_baseline,
    check_shown,
    hands_out,
    share_for,
)
from faultsift.cli.options import Panel, Plugins, reads_tables
from faultsift.core.errors import FaultsiftError
from faultsift.core.progress import note
from faultsift.outputs.blindness import Blindness
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND


@reads_tables
@hands_out
def command(
    pool: Annotated[
        Path | None, typer.Argument(metavar="[POOL]", help="The model's outputs. Without it, upload them.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port, or 0 for any free one.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="FAULTSIFT_TOKEN", help="The secret that users need. By default a new one is made up."
        ),
    ] = None,
    no_token: Annotated[
        bool, typer.Option("--no-token", help="Let every user of this machine in without the token.")
    ] = False,
    names: Annotated[
        list[str] | None,
        typer.Option("--allow-host", help="A further host name, such as a proxy's. Repeatable."),
    ] = None,
    uploads: Annotated[Path, typer.Option(help="The folder for uploaded pools and their labels.")] = Path(
        "data/uploads"
    ),
    upload_limit: Annotated[int, typer.Option(min=0, help="The largest upload, in megabytes.")] = 200,
    audit_share: AuditShare = None,
    plugins: Plugins = None,
    *,
    blind: Blindness | None,
    setup: Setup,
    reading: ReadOptions,
) -> None:
    """Start the web app: label a pool, run adaptive random testing, and read the pipeline's reports.

    In a folder from `faultsift init --model`, it needs no pool, and labels the run's campaign.

    Example: faultsift serve pool.parquet --reference reference.parquet
    """
    from faultsift.core.plugins import load_plugins
    from faultsift.labelling.from_files import open_campaign
    from faultsift.labelling.remembered import changing
    from faultsift.labelling.storage.places import subject_campaign
    from faultsift.web.access import Access
    from faultsift.web.app import create_app
    from faultsift.web.guard import MEGABYTE
    from faultsift.web.labelling.pictures import FolderPictures
    from faultsift.web.labelling.pools import SERVED, PoolStore
    from faultsift.web.labelling.served import ServedPool
    from faultsift.web.server import address, listen, private_link, serve

    folder = None
    if pool is None and any(Path().glob(str(subject_campaign("*")))):
        from faultsift.pipeline.verdicts import pool_to_serve

        pool, folder = pool_to_serve()
    if pool is None and (reading or setup != Setup()):
        raise FaultsiftError(
            "--campaign, --method, --reference, --baseline, --require, --seed and the options for "
            "reading a file describe a pool. Name one."
        )
    access = Access.of(host, token, names or (), no_token=no_token)
    if token and token != os.environ.get("FAULTSIFT_TOKEN"):
        note("Every user of this machine can read a command line. Give the token in FAULTSIFT_TOKEN instead.")
    load_plugins(plugins)
    with listen(host, port) as listener:
        served = None
        if pool is not None:
            check_baseline(pool, setup.baseline)
            with changing(pool, setup.path):
                campaign = open_campaign(pool, **vars(setup), **reading)
                if blind:
                    check_shown(campaign, blind)
                campaign.next(0)  # the ranker sets itself up now, and not while someone waits
            pictures = FolderPictures((Path.cwd(), (folder or pool.parent).absolute()))
            served = ServedPool(
                SERVED, pool.resolve().name, pool, campaign, pictures, share_for(campaign, audit_share)
            )
            print(f"Labels: {campaign.path}")
        share = AUDIT_SHARE if audit_share is None else audit_share
        store = PoolStore(
            uploads, served, upload_limit=upload_limit * MEGABYTE, audit_share=share, blind=blind
        )
        app = create_app(store, access, [plugin.resolve() for plugin in plugins or ()])
        link = address(host, listener.getsockname()[1], access.token)
        with private_link(link) as page:
            if access.token:
                print(f"To start a browser without showing other users the token, give it {page}")
            print(f"Open {link} (Ctrl+C stops)", flush=True)
            serve(app, listener)
