"""The pages. Each is a frame that its script fills from the API."""

from dataclasses import asdict

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse

from faultsift.core.options import option_defaults
from faultsift.metrics.base import METRICS
from faultsift.outputs.classes import NO_CLASS_TEXT, UNSURE_TEXT
from faultsift.outputs.pictures import is_sound
from faultsift.outputs.readers.options import ROLES
from faultsift.outputs.tasks.base import TASKS
from faultsift.web.art.api import Finished, describe_choices
from faultsift.web.art.experiment import Experiment
from faultsift.web.guard import too_large
from faultsift.web.labelling.api import SEARCH
from faultsift.web.labelling.dependencies import Pool, Pools
from faultsift.web.labelling.pools import SERVED
from faultsift.web.labelling.served import check_sighted
from faultsift.web.rendering import ASSETS, render
from faultsift.web.reports import list_reports

router = APIRouter(include_in_schema=False)

_POOL_PAGES = ("label", "decide", "grid", "review", "slices", "suspects", "change")
_BLIND_PAGES = ("label", "decide", "review")
_BLIND = "faultsift-blind"
"""The cookie in which a browser keeps its setting."""
_TYPES = {".css": "text/css", ".js": "text/javascript"}


@router.get("/")
def home(store: Pools, request: Request) -> Response:
    return pool_page(store.get(SERVED), store, request) if store.has_served else pools(store)


@router.get("/pools")
def pools(store: Pools) -> Response:
    limit = store.upload_limit
    return render("pools.html", pools=store.listings(), limit=limit, too_large=too_large(limit))


@router.get("/pools/{pool}")
@router.get("/pools/{pool}/{page}")
def pool_page(served: Pool, store: Pools, request: Request, page: str = "label") -> Response:
    outputs = served.campaign.pool
    if store.blind or request.cookies.get(_BLIND) == "true":
        served = served.blinded(store.blind)
    pool = {**asdict(served.describe()), "widget": outputs.task.widget, "gives": outputs.task.gives}
    classifies = pool["widget"] == "one-class"
    at_a_glance = not is_sound(served.text(0) or "")
    suits = {"grid": classifies and at_a_glance, "suspects": classifies, "change": pool["baseline"]}
    pages = [
        name for name in _POOL_PAGES if suits.get(name, True) and (name in _BLIND_PAGES or not served.blind)
    ]
    if page not in pages:
        blind = " while labelling is blind" if served.blind else ""
        raise HTTPException(404, f"This pool has no such page{blind}. It has: {', '.join(pages)}.")
    score = "Pass rate" if outputs.task.judges_output else "Accuracy"
    return render(
        f"{page}.html",
        pool=pool,
        settings={
            **pool,
            "noClass": NO_CLASS_TEXT,
            "unsure": UNSURE_TEXT,
            "score": score,
            "search": vars(SEARCH),
        },
        score=score,
        always_blind=store.blind,
        metrics=[one for one in map(METRICS.get, METRICS.names()) if one.suits(outputs)],
        attributes=list(served.attributes),
        page=page,
        pages=pages,
        query=request.query_params,
    )


@router.get("/uploads/{upload}")
def reading(store: Pools, upload: str, baseline_of: str = "") -> Response:
    tasks = {name: " ".join(option_defaults(TASKS.get(name))) for name in TASKS.names()}
    pool = store.get(baseline_of) if baseline_of else None
    return render("reading.html", name=store.draft(upload).name, roles=ROLES, tasks=tasks, newer=pool)


@router.get("/art")
def one_algorithm() -> Response:
    return _experiment_form(compare=False)


@router.get("/art/compare")
def several_algorithms() -> Response:
    return _experiment_form(compare=True)


@router.get("/art/findings/{experiment}")
def findings(outcome: Finished) -> Response:
    """The part of both pages that shows results."""
    from faultsift.web.art import findings

    return render(
        "findings.html",
        headlines=findings.headlines(outcome),
        simulation=list(findings.simulation_blocks(outcome)),
        mutation=list(findings.mutation_blocks(outcome)),
        planes=outcome.planes,
    )


@router.get("/results")
def results(store: Pools, run: str = "") -> Response:
    check_sighted(store.blind)
    reports = list_reports()
    shown = next((report for report in reports if run in ("", report.run)), None)
    if run and shown is None:
        raise HTTPException(404, "There is no such report. Make one with: faultsift run")
    return render("results.html", reports=reports, shown=shown)


@router.get("/api")
def reference(request: Request) -> Response:
    return render("api.html", openapi=request.app.openapi())


@router.get("/static/{name}")
def asset(name: str) -> Response:
    if name not in ASSETS:
        raise HTTPException(404)
    lasting = {"Cache-Control": "max-age=86400"} if name.endswith(".min.js") else {}
    return FileResponse(ASSETS[name], media_type=_TYPES.get(ASSETS[name].suffix), headers=lasting)


def _experiment_form(*, compare: bool) -> Response:
    fields = Experiment.model_json_schema()["properties"]
    return render("art.html", compare=compare, choices=describe_choices(), fields=fields)
