"""Why a job failed, through Snakemake itself and an executor that fails as a cluster does."""

import os
import subprocess
import sys

EXECUTOR = """
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor
from snakemake_interface_executor_plugins.settings import CommonSettings

common_settings = CommonSettings(non_local_exec=True, implies_no_shared_fs=False, job_deploy_sources=False)

class Executor(RemoteExecutor):
    def run_job(self, job):
        if job.is_group():
            self.report_job_error(SubmittedJobInfo(job), msg="sbatch: invalid account. ")
        else:
            self.report_job_error(SubmittedJobInfo(job), msg="Status: TIMEOUT. ", aux_logs=["slurm/7.log"])

    async def check_active_jobs(self, active_jobs):
        for job in active_jobs:
            yield job

    def cancel_jobs(self, active_jobs):
        pass
"""
RULES = """
rule all:
    input: "large", "small"
rule train:
    output: "large"
    log: "my logs/train.log"
    shell: "true"
rule rank:
    output: "small"
    log: "rank.log"
    group: "small"
    shell: "true"
"""


def test_a_job_that_a_cluster_refuses_or_kills_says_why(tmp_path):
    (tmp_path / "snakemake_executor_plugin_failing").mkdir()
    (tmp_path / "snakemake_executor_plugin_failing/__init__.py").write_text(EXECUTOR)
    (tmp_path / "Snakefile").write_text(RULES)
    options = ["--executor", "failing", "--jobs", "2", "--keep-going", "--seconds-between-status-checks", "0"]
    run = subprocess.run(
        [sys.executable, "-m", "faultsift.pipeline.logger", *options],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert "rule train failed. See my logs/train.log and slurm/7.log\nStatus: TIMEOUT.\n" in run.stderr
    assert "group small failed.\nsbatch: invalid account.\n" in run.stderr
