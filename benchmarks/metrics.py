"""How well few labels measure each metric, and whether its intervals, gates and thresholds keep their word.

The pools are those of `benchmarks.rare_classes`. Without a mirror they are made up. The peer is Marchant and
Rubinstein's activeeval, installed from its repository; without it, that comparison is left out. Most runs
call the campaign's own sampler and estimators on arrays, and the first on each pool is checked against a real
`Campaign`.
"""

import importlib.util
import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.audit import plain_sample
from benchmarks.harness import MIRROR, Figure, report
from benchmarks.rare_classes import published, rare_classes
from faultsift.labelling.audit.accuracy import Audit
from faultsift.labelling.audit.sampling import Sampler, round_generator
from faultsift.labelling.baseline import Baseline
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.labelling.gate.decision import GATE_FLOOR
from faultsift.labelling.gate.memory import ESTIMATE_FLOOR
from faultsift.labelling.gate.thresholds import find_threshold
from faultsift.metrics.base import metric_for
from faultsift.metrics.doubt import doubt
from faultsift.outputs.table import Outputs
from tests.labelling.pools import holds, judge, rare_filter, slipping, two_models, with_errors

LABELS = 300
RUNS = 200
HELD_RUNS = 100
GATE_RUNS = 30
"""Those two are for each pool."""
Pools = dict[str, tuple[Outputs, str]]


class Trial:
    """Seeded audits of one metric, or of its change from an `old` model, on a labelled pool."""

    def __init__(
        self, pool: Outputs, text: str, old: Outputs | None = None, floor: float = ESTIMATE_FLOOR
    ) -> None:
        self.pool, self.metric, self.change = pool, metric_for(text, pool), old is not None
        self.all = np.ones(len(pool), dtype=bool)
        baseline = old and Baseline(old.without_labels(), pool)
        self.full = replace(Assessment.of_labels(pool, baseline), pool=pool.without_labels())
        self.truth = self.estimate(self.full).value
        changes = (False, True) if self.change else (False,)
        aims = [self.seen([]).aim(self.metric, self.all, floor, change=change) for change in changes]
        self.sampler = Sampler.of_aims(np.arange(len(pool)), [aim for aim in aims if aim.spread.any()])

    def seen(self, rounds: list) -> Assessment:
        known, labels = ~self.all, self.pool.task.unlabelled(len(self.pool))
        for one in rounds:
            known[one.rows] = True
        labels[known] = self.pool.labels[known]
        return replace(self.full, labels=labels, audit=Audit(rounds, known, ~self.all, ~self.all))

    def run(self, seed: int, sizes: Sequence[int] = (LABELS,)) -> Assessment:
        frame, free, rounds = self.sampler.expected > 0, self.all.copy(), []
        for size in sizes:
            if (frame & free).any():
                rounds.append(self.sampler.draw(frame, free, size, round_generator(seed, len(rounds))))
                free[rounds[-1].rows] = False
        return self.seen(rounds)

    def estimate(self, now: Assessment, *, anytime: bool = False):
        return now.estimate(self.metric, self.all, 0.95, anytime=anytime, change=self.change)

    def check(self) -> None:
        campaign = Campaign(self.pool.without_labels(), "random")
        judge(campaign, self.pool, campaign.audit(LABELS, metric=str(self.metric)))
        if campaign.estimate(str(self.metric)) != self.estimate(self.run(0)):
            raise AssertionError(f"A real campaign's {self.metric} differs from the simulated one.")


def plain_error(said: np.ndarray, true: np.ndarray, kind: str, truth: float) -> float:
    """Of a plain random sample. One that has no input to count is left out, in its favour."""
    rng = np.random.default_rng(0)
    rows = np.array([rng.choice(len(said), LABELS, replace=False) for _ in range(4000)])
    hits, flagged, real = ((each[rows]).sum(axis=1) for each in (said & true, said, true))
    below = {"precision": flagged, "recall": real, "f1": (flagged + real) / 2}[kind]
    return float(np.mean((hits[below > 0] / below[below > 0] - truth) ** 2))


def peer_error(said: np.ndarray, true: np.ndarray, scores: np.ndarray, kind: str, truth: float) -> float:
    """activeeval's variance-minimising sampler, as its manual uses it. A label drawn twice is paid once."""
    from activeeval import Evaluator, measures, pools, proposals

    measure = {"precision": measures.Precision, "recall": measures.Recall, "f1": measures.FMeasure}[kind](
        said * 1
    )
    pool, errors = pools.Pool(features=scores[:, None]), []
    for seed in range(RUNS):
        chances = np.c_[1 - scores, scores]
        proposal = proposals.StaticVarMin(pool, measure, chances, deterministic=True, random_state=seed)
        evaluator, paid, draws = Evaluator(pool, measure, proposal), set(), 0
        rows, weights = evaluator.query(5 * LABELS)
        while len(paid) < LABELS and draws < len(rows):
            paid.add(rows[draws])
            draws += 1
        evaluator.update(rows[:draws], true[rows[:draws]] * 1, weights[:draws])
        errors.append((np.ravel(evaluator.estimate)[0] - truth) ** 2)
    return float(np.nanmean(errors))


def squared_errors(pools: Pools) -> Iterator[Figure]:
    has_peer = importlib.util.find_spec("activeeval") is not None
    for kind, target in (("recall", 3), ("f1", 4), ("precision", 20)):
        gains, leads = {}, {}
        for name, (pool, rare) in pools.items():
            trial, number = Trial(pool, f"{kind}:{rare}"), pool.classes.index(rare)
            trial.check()
            said, true = pool.predicted == number, pool.labels == number
            ours = np.mean(
                [(trial.estimate(trial.run(seed)).value - trial.truth) ** 2 for seed in range(RUNS)]
            )
            gains[name] = min(plain_error(said, true, kind, trial.truth) / max(ours, 1e-30), 100)
            if has_peer:
                scores = pool.probs[:, number].astype(np.float64).clip(0, 1)
                leads[name] = min(peer_error(said, true, scores, kind, trial.truth) / max(ours, 1e-30), 100)
        how = f"The mean of {len(pools)} rare classes, over {RUNS} audits of {LABELS} labels, capped at 100."
        what = f"Less squared error in {kind} than"
        mean = np.mean(list(gains.values()))
        yield Figure(f"{what} a plain sample", mean, "times", "at least", target, how, each(gains))
        if leads:
            least = min(leads.values())
            how = f"The geometric mean, against its StaticVarMin. The worst class gives {least:.3g}."
            mean = np.exp(np.log(list(leads.values())).mean())
            yield Figure(f"{what} activeeval", mean, "times", "at least", 1, how, each(leads))


def with_confident_faults(pool: Outputs, rare: str | None) -> Outputs:
    """3 % of the inputs, among the surer half, become faults: of the rare class, or far-off values."""
    rng, labels = np.random.default_rng(0), pool.labels.copy()
    sure = ~pool.faults & (doubt(pool) <= np.median(doubt(pool)))
    number = rare and pool.classes.index(rare)
    rows = rng.choice(np.flatnonzero(sure & (pool.predicted != number)), int(0.03 * len(pool)), replace=False)
    labels[rows] = number if rare else labels[rows] + 10 * np.abs(pool.predicted - labels).mean()
    return pool.with_labels(labels, encoded=True)


def every_metric(pools: Pools) -> Iterator[tuple[str, Outputs, str, Outputs | None]]:
    """A name, a pool, a metric and perhaps an old model: each pool as it is, and with confident faults."""
    for name, (pool, rare) in pools.items():
        costs = json.dumps({rare: {other: 10 for other in pool.classes if other != rare}})
        texts = ["accuracy", *(f"{kind}:{rare}" for kind in ("precision", "recall", "f1")), "macro-f1"]
        noise = np.random.default_rng(0).normal(size=pool.probs.shape)
        old = Outputs(logits=pool.log_probs + noise, classes=pool.classes, ids=pool.ids)
        for label, truth in ((name, pool), (f"{name} + 3 %", with_confident_faults(pool, rare))):
            yield from ((label, truth, text, None) for text in [*texts, "balanced-accuracy", f"cost:{costs}"])
            yield from ((label, truth, text, old) for text in texts[2:])
    old, pool = two_models("regression", 5000)
    for label, truth in (("heavy-tailed errors", pool), ("those + 3 %", with_confident_faults(pool, None))):
        yield from ((label, truth, text, before) for text in ("mae", "rmse") for before in (None, old))


def promises(pools: Pools) -> Iterator[Figure]:
    """The watched bounds only ever narrow, so the last look has passed if any before it has."""
    held, passed, cells = defaultdict(list), defaultdict(list), []
    for name, pool, text, old in every_metric(pools):
        trial, gate = Trial(pool, text, old), Trial(pool, text, old, GATE_FLOOR)
        key = f"change in {trial.metric.name}" if old else trial.metric.name
        key += " + 3 %" if name.endswith("%") else ""
        runs = [holds(trial.estimate(trial.run(seed)), trial.truth) for seed in range(HELD_RUNS)]
        held[key] += runs
        cells.append((100 * np.mean(runs), f"{key}, {name.removesuffix(' + 3 %')}"))
        for seed in range(GATE_RUNS):
            look = gate.estimate(gate.run(seed, [20] * 5 + [50] * 4 + [100] * 3), anytime=True)
            beyond = look.low - gate.truth if gate.metric.higher_is_better else gate.truth - look.high
            passed[key].append(beyond > 1e-9)
    held, passed = ({key: 100 * np.mean(runs) for key, runs in one.items()} for one in (held, passed))
    how = (
        f"The worst metric, over {HELD_RUNS} audits of {LABELS} labels on each pool. Errors are on a made-up "
        "pool, and a change is from a noisy copy. Each pool is also tried with 3 % more confident faults. "
        f"The worst on any one pool is {min(cells)[0]:.3g}."
    )
    readings = f"{each(held)} The worst pool: {min(cells)[1]}."
    yield Figure("95 % intervals that hold", min(held.values()), "%", "at least", 94, how, readings)
    how = f"The worst metric, over {GATE_RUNS} audits of 600 labels in 12 rounds on each pool."
    what = "Gates that ever pass a bar just beyond the truth"
    yield Figure(what, max(passed.values()), "%", "at most", 5, how, each(passed))


def thresholds(pools: Pools) -> Iterator[Figure]:
    missed, kept = {}, {}
    for name, (pool, rare) in pools.items():
        number = pool.classes.index(rare)
        scores, true = pool.probs[:, number], pool.labels == number
        for kind in ("precision", "recall"):
            looks = [Assessment.of_labels(pool, None)]
            for seed in range(GATE_RUNS):
                campaign = Campaign(pool.without_labels(), "random", seed=seed)
                for _ in range(3):
                    ids = judge(campaign, pool, campaign.audit(200, metric=f"{kind}:{rare}"))
                    judge(campaign, pool, campaign.audit(200 - len(ids), metric=f"f1:{rare}"))
                    looks.append(campaign.assess())
            runs = []
            for now in looks:
                value = find_threshold(now, f"{kind}:{rare} >= 0.6", 0.95, anytime=False).value
                flagged = scores >= (2 if value is None else value)
                both = (flagged & true).sum() / np.array([max(flagged.sum(), 1), true.sum()])
                runs.append([value is not None, *(both if kind == "precision" else both[::-1])])
            chosen, promised, other = np.reshape(runs[1:], (GATE_RUNS, 3, 3)).T
            missed[f"{name}, {kind}"] = 100 * np.mean((chosen * (promised < 0.6)).any(axis=0))
            kept[f"{name}, {kind}"] = 100 * other[-1].mean() / runs[0][2]
    how = (
        f"The worst pool, over {GATE_RUNS} campaigns that audit the promised metric, then F1. "
        "A promise of 60 % is checked after 200, 400 and 600 labels. The other metric then reaches at least "
        f"{min(kept.values()):.3g} % of what all labels allow."
    )
    what, readings = "Thresholds that miss their promise", f"{each(missed)} The other metric: {each(kept)}"
    yield Figure(what, max(missed.values()), "%", "at most", 5, how, readings)


def segments() -> Iterator[Figure]:
    """Real campaigns, which follow their gate until it decides or has had 600 labels."""
    pool = rare_filter(4000, share=0.3)
    shops = pool.attributes["shop"].to_numpy()
    worst = min(1 - pool.faults[shops == shop].mean() for shop in "abcd")
    passes = []
    for seed in range(HELD_RUNS):
        campaign = Campaign(pool.without_labels(), "gini", seed=seed)
        for _ in range(12):
            if (
                verdict := campaign.decide(require=[f"accuracy >= {worst + 1e-6} by shop"]).verdict
            ) == "undecided":
                judge(campaign, pool, campaign.audit(50))
        passes.append(verdict == "pass")
    how = f"{HELD_RUNS} campaigns on four made-up segments, with a look after every 50 of 550 labels."
    yield Figure(
        "Gates that pass with one segment just below the bar", 100 * np.mean(passes), "%", "at most", 5, how
    )


def early_widths(pools: dict[str, Outputs]) -> Iterator[Figure]:
    widths: dict[int, dict[str, float]] = {50: {}, 100: {}}
    for name, pool in pools.items():
        found = {count: [] for count in widths}
        for seed in range(40):
            campaign = Campaign(pool.without_labels(), "gini", seed=seed)
            for count in range(10, 101, 10):
                judge(campaign, pool, campaign.audit(10))
                if count in widths:
                    found[count].append((one := campaign.accuracy(anytime=True)).high - one.low)
        for count in widths:
            widths[count][name] = np.mean(found[count]) / plain_sample(len(pool), pool.faults.sum(), count)[0]
    for count, target in ((50, 1.5), (100, 1.3)):
        how = "The worst pool, over 40 campaigns that audit the accuracy 10 at a time."
        what = f"Watched width at {count} labels against Clopper-Pearson's"
        yield Figure(what, max(widths[count].values()), "times", "at most", target, how, each(widths[count]))


def reviews() -> Iterator[Figure]:
    held, blind = {}, {}
    for name, margin, slips in (("8 % faults, 5 % slips", 4, 0.05), ("20 % faults, 10 % slips", 1, 0.1)):
        pool, truth = with_errors(5000, margin=margin)
        pool = Outputs(probs=1 - pool.task.uncertainty(pool), labels=(truth == pool.predicted) * 1)
        runs = []
        for seed in range(RUNS):
            now = slipping(pool, 1000, slips, seed).assess()
            unaware = replace(now, audit=replace(now.audit, slips=0))
            runs.append(
                [holds(one.accuracy(0.95, anytime=False), 1 - pool.faults.mean()) for one in (now, unaware)]
            )
        held[name], blind[name] = 100 * np.mean(runs, axis=0)
    how = (
        f"The worst of {RUNS} campaigns with 1,000 audit labels of two classes, in which answers against the "
        "model are given again, and slip 5 or 10 % of the time."
    )
    what = "95 % intervals that hold after a one-sided review"
    readings = f"{each(held)} Without the allowance: {each(blind)}"
    yield Figure(what, min(held.values()), "%", "at least", 94, how, readings)


def each(figures: dict[str, float]) -> str:
    return "; ".join(f"{name} {value:.3g}" for name, value in figures.items()) + "."


def figures() -> Iterator[Figure]:
    if MIRROR:
        pools = rare_classes(MIRROR)
        names = ("cifar10", "cifar10_vgg16", "imdb", "mnist", "news20")
        plain = {name: published(MIRROR, name) for name in names}
    else:
        pools = {f"made up, {share:.0%}": (rare_filter(share=share), "rare") for share in (0.03, 0.1)}
        plain = {name: pool for name, (pool, _) in pools.items()}
    yield from squared_errors(pools)
    yield from early_widths(plain)
    yield from reviews()
    yield from thresholds(pools)
    yield from segments()
    yield from promises(pools)


if __name__ == "__main__":
    logging.getLogger("faultsift").setLevel(logging.ERROR)
    report("metrics", "Any metric from few labels", figures())
