"""Every study, through the real workflow, on the smoke preset."""

import re
from pathlib import Path

import pandas as pd
import pytest

from faultsift.core.keys import UNKEYED, module_digests
from faultsift.pipeline.layout import RunFolders
from faultsift.pipeline.plan import make_plan, stage_of, upstream
from faultsift.pipeline.presets import defaults, read_yaml
from faultsift.pipeline.publish import publish
from faultsift.ranking.evaluation.evaluate import expand
from faultsift.reporting.section import Section, Table
from tests.browser import DESKTOP, PHONE, chromium
from tests.pipeline.project import CHECKOUT, Project

pytestmark = pytest.mark.xdist_group("smoke")

STUDIES = ["strong", "leaderboard", "sift", "drt", "deeprank", "repair", "lstm", "structure", "art"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("smoke"))
    project.write_params({**defaults(), "plugins": [str(Path(__file__).with_name("tracing.py"))]})
    project.run("faultsift run --preset smoke")
    return project


@pytest.fixture
def results(project):
    return project.folder / "results/smoke"


def test_every_study_reports_and_no_ranker_fails(project, results):
    metrics = project.metrics("results/smoke")
    assert set(metrics) == {"version", *STUDIES}
    for pool in metrics["leaderboard"]["digits-lenet1"].values():
        assert set(expand(["all"])) - set(pool["methods"]) <= {"log-prob", "product", "mc-dropout"}
        assert all(0 < figures["apfd"] < 1 for figures in pool["methods"].values())
    page = (results / "report.html").read_text()
    assert all(f'<section id="{study}">' in page for study in STUDIES)


def test_the_report_explains_its_terms_and_numbers_its_heat_map(results):
    with chromium() as browser:
        for viewport in (DESKTOP, PHONE):
            page = browser.new_page(viewport=viewport)
            page.goto((results / "report.html").as_uri())
            opening = " ".join(page.locator("#findings > p").all_inner_texts())
            explained = " ".join(page.locator("#findings .terms dt").all_inner_texts())
            assert "APFD*" in explained
            assert [term for term in ("rival", "control") if term in opening and term not in explained] == []

            heat_map = page.locator(".heatmap .plot:visible").first
            heat_map.scroll_into_view_if_needed()
            heat_map.locator(".colorbar").wait_for()
            assert 0 < float(heat_map.locator(".heatmap-label text").first.text_content()) <= 1
            assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]


def test_each_key_covers_all_the_code_that_its_job_executed(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    unkeyed = {}
    for key, job in make_plan("smoke").jobs.items():
        named = (str(job.params.get(option)).partition(":") for option in ("model", "encoder"))
        functions = [module for module, colon, _ in named if colon and module.startswith("faultsift.")]
        keyed = module_digests(
            [*functions, *(name for each in upstream([job]).values() for name in each.modules)]
        )
        executed = set(Path("executed", key).read_text().split())
        assert job.modules[0] in executed
        if missing := executed - {*keyed, *UNKEYED, "faultsift.pipeline.worker"}:
            unkeyed[f"{job.rule} {job.name}"] = missing
    assert unkeyed == {}


def test_every_table_and_run_is_exported(results):
    for study in STUDIES:
        blocks = Section.load(results / "sections" / study).blocks
        assert len({block.key for block in blocks}) == len(blocks)
        names = {
            f"{block.key}.{suffix}"
            for block in blocks
            if isinstance(block, Table)
            for suffix in ("csv", "tex")
        }
        assert {file.name for file in (results / "tables" / study).iterdir()} == names
    assert set(pd.read_parquet(results / "runs.parquet")["study"]) == set(STUDIES)


def test_figures_export_and_results_publish(project, results, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(project.folder)
    assert cli("export", "leaderboard", "--preset", "smoke", "--format", "pdf").code == 0
    assert (results / "figures/leaderboard/digits-lenet1-clean-curves.pdf").is_file()
    publish(results, tmp_path)
    assert sorted(file.stem for file in tmp_path.glob("results/*.json")) == sorted(STUDIES)
    assert "| Verdict | Claim | The paper | Ours |" in (tmp_path / "results/drt.md").read_text()
    assert max(len(line) for page in tmp_path.rglob("*.md") for line in page.read_text().splitlines()) < 500
    strong = (tmp_path / "results/strong.md").read_text()
    assert "| DATIS | FAST | DeepRank | DSA | PRIMA |" in strong and "skipped" not in strong


def test_a_ranker_may_probe_the_model(project):
    (project.folder / "probing.yaml").write_text("leaderboard: {methods: [probes], subjects: [toy-textcnn]}")
    with project.params() as params:
        params["plugins"] = [str(CHECKOUT / "tests/bad_rankers.py")]
    project.run("faultsift init --preset smoke")
    (project.folder / "results/probing").mkdir()
    (project.folder / "results/probing/cache").symlink_to("../smoke/cache")
    assert "probe toy-textcnn-s0-TopLogit" in project.computed(
        "faultsift run --preset probing.yaml leaderboard"
    )
    assert (
        "apfd"
        in project.metrics("results/probing")["leaderboard"]["toy-textcnn"]["clean"]["methods"]["probes"]
    )


def test_the_paper_preset_builds_its_dag_for_a_cluster(tmp_path):
    (project := Project(tmp_path)).env["HF_HUB_OFFLINE"] = "1"
    log = project.run("faultsift run --preset paper --dry-run")
    assert all(f"\n{rule} " in log for rule in ("train", "attack", "capture", "lstm_explore", "art_simulate"))
    assert list(tmp_path.glob("results/**/*.json")) == []


def test_the_rules_name_every_input_of_their_jobs_and_dvc_tracks_their_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("faultsift.studies.subjects.jobs.pinned", lambda name: name)
    (project := Project(tmp_path)).env["HF_HUB_OFFLINE"] = "1"
    graph = project.run(f"snakemake -s {CHECKOUT}/Snakefile --config preset=full --rulegraph")
    rules = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    drawn = {(rules[before], rules[after]) for before, after in re.findall(r"(\d+) -> (\d+)", graph)}
    plan = make_plan("full")
    jobs = [job for job in plan.jobs.values() if not plan.parts(job)]
    assert {(needed.rule, job.rule) for job in jobs for needed in job.inputs.values()} <= drawn

    stages = read_yaml(CHECKOUT / "dvc.yaml")["stages"]
    for rule in {job.rule for job in jobs}:
        assert {str(RunFolders().root(rule)): {"persist": True}} in stages[stage_of(rule)]["outs"]
