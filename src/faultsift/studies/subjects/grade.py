"""The stage that adds graders' grades and other models' opinions to a subject's pool."""

import shutil

from faultsift.core.decoding import read_text
from faultsift.core.jobs import RECORD_FILE, JobContext
from faultsift.grading.journal import Journal
from faultsift.grading.run import find_grader, grade_new
from faultsift.outputs.checks import located
from faultsift.outputs.read import read_outputs
from faultsift.studies.subjects.params import POOL_FILE


def run(context: JobContext) -> None:
    inputs, rubric = context.inputs, context.inputs.get("rubric")
    shutil.copytree(
        inputs["pool"], context.out, ignore=shutil.ignore_patterns(RECORD_FILE, ".*"), dirs_exist_ok=True
    )
    pool = read_outputs(inputs["pool"] / POOL_FILE)
    for name in context.params["opinions"]:
        with located(f"The subject {name}"):
            pool = pool.with_opinion(read_outputs(inputs[f"opinion-{name}"] / POOL_FILE), name)
    for name, store in sorted(context.stores.items()):
        grader = find_grader(name)
        if rubric and hasattr(grader, "rubric"):
            grader = find_grader(name, rubric=read_text(rubric))
        pool = grade_new(pool, grader, Journal(store / "grades", grader))
        grader.finish()
    pool.save(context.out / POOL_FILE)
