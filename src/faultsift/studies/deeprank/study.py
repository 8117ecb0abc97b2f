"""The ``deeprank`` block of ``params.yaml``."""

from collections.abc import Iterator

from pydantic import Field, PositiveInt

from faultsift.core.errors import FaultsiftError
from faultsift.core.jobs import Job
from faultsift.core.options import split_spec
from faultsift.core.wording import counted
from faultsift.generation.attacks.base import ATTACKS
from faultsift.generation.perturbation.derive import CLEAN, needs_network
from faultsift.ranking.base import RANKERS
from faultsift.studies.base import Study, check_known
from faultsift.studies.deeprank.design import (
    ATTACKED,
    CONTROL_POOLS,
    HELD_OUT,
    RETRAINED,
    Retraining,
    compared,
)
from faultsift.studies.deeprank.paper import PaperSubject
from faultsift.studies.leaderboard.study import steps_for
from faultsift.studies.subjects.params import PoolParams, SubjectParams
from faultsift.studies.subjects.plan import Subjects, TrainedSubject

_RANKED_POOLS = (ATTACKED, *CONTROL_POOLS)


class DeepRankStudy(Study):
    subjects: dict[str, PaperSubject | None] = Field(min_length=1)
    """Each subject, and the paper's subject whose figures stand beside it."""
    ranker: str = "deeprank"
    """With any options, as in ``deeprank:trees=300``."""
    repeats: PositiveInt = 3
    """Seeds for breaking ties."""
    at_paper_size: list[str] = []
    """The subjects with the paper's data, network and sizes. Only these can refute its claims."""
    sift: bool = False
    """Whether to retrain on Sift's choice too, which has as many labels as every other."""
    retraining: Retraining = Retraining()
    retraining_at_paper_size: Retraining | None = None
    """Takes the place of `retraining` for those subjects."""

    def plan(self, subjects: Subjects) -> Job:
        if split_spec(self.ranker)[0] != "deeprank":
            raise FaultsiftError(f"deeprank.ranker is {self.ranker!r}. Name deeprank, with any options.")
        for name in self.subjects:
            _check_subject(name, subjects.runs(name)[0].params)
        for name in self.at_paper_size:
            self._check_size(name, subjects)
        jobs = [job for name in self.subjects for run in subjects.runs(name) for job in self._jobs(run)]
        pools = {f"pool/{name}": subjects.runs(name)[0].examples(ATTACKED) for name in self.subjects}
        sources = {name: subjects.source_of(name) for name in self.subjects}
        params = {"sizes": [*self._sizes(subjects)], "sources": sources}
        return self.summary(subjects, self.subjects, jobs, params, pools)

    def _retraining(self, subject: str) -> Retraining:
        return (subject in self.at_paper_size and self.retraining_at_paper_size) or self.retraining

    def _check_size(self, name: str, subjects: Subjects) -> None:
        paired = [subject for subject, counterpart in self.subjects.items() if counterpart]
        check_known("deeprank.at_paper_size", name, paired, "the deeprank.subjects that have a counterpart")
        params = subjects.trained[name]
        assert params.reference is not None
        cuts = {
            "reference.size": params.reference.size,
            f"pools.{HELD_OUT}.size": params.pools[HELD_OUT].size,
            "retraining's replay": self._retraining(name).replay,
        }
        if cut := [setting for setting, size in cuts.items() if size]:
            raise FaultsiftError(
                f"deeprank.at_paper_size names {name}, whose {cut[0]} is cut. Set that to null, or leave "
                "the subject out of the list."
            )

    def _jobs(self, run: TrainedSubject) -> tuple[Job, Job]:
        methods = compared(self.ranker)
        params = {"methods": list(methods.items()), "pools": _RANKED_POOLS, "repeats": self.repeats}
        inputs = {"outputs": run.outputs, **steps_for(run, RANKERS.create(self.ranker), _RANKED_POOLS)}
        code = [*map(RANKERS.module, [*methods.values(), *(["sift"] if self.sift else [])])]
        orders = self.job("order", run, params | {"sift": self.sift}, inputs, code=code)

        attack = _attacks(run.params.pools[HELD_OUT])[-1]
        params = {"attack": attack, "retraining": self._retraining(run.subject).model_dump()}
        params |= {"pool": HELD_OUT, "methods": RETRAINED}
        inputs = {"data": run.data, "model": run.model, "orders": orders}
        inputs |= {"pool": run.examples(ATTACKED), HELD_OUT: run.examples(HELD_OUT)}
        return orders, self.job("retrain", run, params, inputs, code=[ATTACKS.module(attack)])

    def _sizes(self, subjects: Subjects) -> Iterator[str]:
        """The settings that a reader must know to compare our figures with the paper's."""
        yield (
            "The paper's reference is the whole training set with its attacks. It halves the test set into "
            "the attacked and the held-out pool. It gives neither the attacks' strength nor the retraining's "
            "settings, and the figures depend on both. Our sizes below count images before they are "
            "attacked. Retraining goes on from the trained weights."
        )
        for name in self.subjects:
            params, settings = subjects.trained[name], self._retraining(name)
            assert params.reference is not None
            parts = {"reference": params.reference} | {p: params.pools[p] for p in (ATTACKED, HELD_OUT)}
            sizes = ", ".join(f"{part} {_count(p.size, p.start)}" for part, p in parts.items())
            scale = "at the paper's size" if name in self.at_paper_size else "smaller than the paper's"
            yield (
                f"{name} is {scale}. It has {counted(len(subjects.runs(name)), 'training seed')} of "
                f"{counted(params.training.epochs, 'epoch')}. Images: {sizes}. Attacks: "
                f"{' and '.join(_attacks(params.pools[ATTACKED]))}. Retraining: "
                f"{counted(settings.repeats, 'run')} of {counted(settings.training.epochs, 'epoch')} at a "
                f"rate of {settings.training.learning_rate:g}, on an order's top {settings.share:.0%} and "
                f"{_count(settings.replay)} training images. A fresh attack is tried on "
                f"{settings.reattack:,}."
            )


def _count(size: int | None, start: int = 0) -> str:
    return f"{size:,}" if size else "the rest" if start else "all"


def _attacks(pool: PoolParams) -> list[str]:
    return [kind for kind in pool.kinds if needs_network(kind)]


def _check_subject(name: str, params: SubjectParams) -> None:
    place = f"The deeprank study needs subjects.{name}"
    if not params.layers or params.reference is None:
        raise FaultsiftError(f"{place} to have `layers: true` and a `reference`. Add them.")
    if missing := [pool for pool in (*_RANKED_POOLS, HELD_OUT) if pool not in params.pools]:
        raise FaultsiftError(f"{place} to have a pool called {missing[0]}. Add it.")
    pools = ranked, held_out = params.pools[ATTACKED], params.pools[HELD_OUT]
    if not all(CLEAN in pool.kinds and _attacks(pool) and pool.versions == "all" for pool in pools):
        raise FaultsiftError(
            f"{place} to have attacks beside their sources in the pools {ATTACKED} and {HELD_OUT}. "
            "Give both `kinds: [clean, fgsm, pgd]` and `versions: all`."
        )
    first, second = sorted(pools, key=lambda pool: pool.start)
    if ranked.split == held_out.split and (first.size is None or first.start + first.size > second.start):
        raise FaultsiftError(
            f"{place} to have no image in both {ATTACKED} and {HELD_OUT}. Start one where the other ends."
        )


STUDY = DeepRankStudy
