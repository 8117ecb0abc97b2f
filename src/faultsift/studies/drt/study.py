"""The ``drt`` block of ``params.yaml``."""

from faultsift.core.errors import FaultsiftError
from faultsift.core.jobs import Job
from faultsift.networks.base import ARCHITECTURES
from faultsift.studies.base import Study, check_known
from faultsift.studies.drt.design import Design, DrtParams
from faultsift.studies.drt.paper import REPORTED
from faultsift.studies.subjects.plan import Subjects, TrainedSubject


class DrtStudy(Study, DrtParams):
    def plan(self, subjects: Subjects) -> Job:
        self._check(subjects)
        jobs = [self._experiments(run) for name in self.subjects for run in subjects.runs(name)]
        firsts = [subjects.runs(name)[0] for name in self.subjects]
        texts = [run for run in firsts if ARCHITECTURES.create(run.params.architecture).modality == "text"]
        if self.baseline and texts:
            jobs.append(self._baselines(texts))
        sources = {name: subjects.source_of(name) for name in self.subjects}
        return self.summary(subjects, self.subjects, jobs, {"sources": sources})

    def _experiments(self, run: TrainedSubject) -> Job:
        outputs = {"outputs": run.outputs}
        clusters = self.job("cluster", run, {"pools": self.clusterings}, outputs)
        design = self.model_dump(include=set(Design.model_fields))
        params = {"design": design, "in_depth": run.subject in self.in_depth}
        params["diagnosed"] = run.subject in self.diagnosed
        return self.job("experiments", run, params, {**outputs, "clusters": clusters})

    def _baselines(self, runs: list[TrainedSubject]) -> Job:
        inputs = {
            f"{part}/{run.subject}": job
            for run in runs
            for part, job in (("data", run.data), ("model", run.model), ("pool", run.examples(self.pool)))
        }
        params = {"subjects": [run.subject for run in runs]}
        return self.job("baseline", "tf-idf", params, inputs)

    def _check(self, subjects: Subjects) -> None:
        for name in self.in_depth:
            check_known("drt.in_depth", name, self.subjects, "drt.subjects")
        with_rows = [name for name, row in self.subjects.items() if row]
        for name in self.diagnosed:
            check_known("drt.diagnosed", name, with_rows, "the drt.subjects that have a row in the paper")
        for name, row in self.subjects.items():
            check_known(f"drt.subjects.{name}", row, REPORTED, "the paper's rows")
            pools = subjects.runs(name)[0].params.pools
            for pool in (self.pool, self.validation_pool):
                check_known("drt", pool, pools, f"the pools of {name}")
            if pools[self.pool].split == pools[self.validation_pool].split:
                raise FaultsiftError(
                    f"drt: {name} draws both {self.pool} and {self.validation_pool} from its "
                    f"{pools[self.pool].split} split. Choose k on a pool with `split: validation`."
                )


STUDY = DrtStudy
