"""Outcomes that are pass and fail: a verdict's, and those of any task that Sift knows no better."""

import re

import numpy as np

from faultsift.core.arrays import Array, Floats, Ints
from faultsift.outputs.frames import as_matrix
from faultsift.outputs.overlap import overlap
from faultsift.outputs.preambles import without_preambles
from faultsift.outputs.table import Outputs
from faultsift.outputs.texts import as_text
from faultsift.outputs.tokens import Tokens, is_among
from faultsift.ranking.sift.arrays import expit, normal_scores
from faultsift.ranking.sift.candidates import Candidates, Forecast, Observer, Signals, for_faults
from faultsift.ranking.sift.priors import prior_of
from faultsift.ranking.sift.sources import Sources
from faultsift.ranking.sift.stack import fit_weights
from faultsift.ranking.sift.words import tokens_of

_ASSURING = re.compile(r"agreement|confidence", re.IGNORECASE)
_LOG = re.compile(r"log|lp", re.IGNORECASE)


def forecast(sources: Sources) -> Forecast:
    pool, reference = sources.pool, sources.reference
    measured = _measures(pool, words=sources.words is not None)
    names = _prior_names(measured)
    evidence = {names[name]: normal_scores(values, values) for name, values in measured.items()}
    scores = [values for name, values in evidence.items() if not name.startswith("text")]
    if reference is None and not any(prior_of(name).mean for name in evidence):
        scores = []  # of unknown direction, they would only bring the inputs with usual values first
    evidence["failure"] = np.ones(len(pool))
    log_odds = _prior_odds(evidence)
    if reference is not None:
        known = _measures(reference, words=sources.words is not None)
        theirs = {names[name]: normal_scores(known[name], measured[name]) for name in names if name in known}
        taught = _taught(evidence, theirs, reference)
        evidence["reference's odds"], log_odds = taught - log_odds, taught
        guesses, truths = (each[:, None].astype(np.float32) for each in (expit(taught), reference.faults))
        for name, opinion in sources.opinions(guesses, truths).items():
            evidence[f"{name} warning"] = opinion[:, 0] - opinion.mean()
    witnessed = _witnessed(sources, evidence)
    log_odds = log_odds + _prior_odds(witnessed)
    evidence |= witnessed
    scores += sources.witnesses.confirmed
    chance = expit(log_odds).astype(np.float32)
    outcomes = np.repeat(np.arange(2, dtype=np.int32)[:, None], len(pool), axis=1)
    candidates = Candidates(outcomes, np.array([1 - chance, chance]), 2, observer(pool))
    signals = {name: for_faults(values, 2) for name, values in evidence.items()}
    vectors = np.column_stack(scores).astype(np.float32) if scores else None
    return Forecast(candidates, signals, {}, vectors, {})


def observer(pool: Outputs) -> Observer:
    def observed(rows: Ints, labels: Array) -> Floats:
        return np.eye(2, dtype=np.float32)[pool.task.faults(pool.predicted[rows], labels).astype(np.int64)]

    return observed


def _prior_odds(signals: Signals) -> Floats:
    return np.asarray(sum(prior_of(name).mean * values for name, values in signals.items()))


def _witnessed(sources: Sources, evidence: Signals) -> Signals:
    """What opinions and graders say. A grader errs on some sorts of output, such as long ones."""
    signals = sources.witnesses.disputes | sources.witnesses.grades
    if "grades" in signals:
        for name, values in (evidence | signals).items():
            if name.startswith(("text", "disputes")):
                signals[f"with grades: {name}"] = signals["grades"] * values
    return signals | (_echoes(sources.pool) if sources.words else {})


def _echoes(pool: Outputs) -> Signals:
    """How much of each grader's reason is in the output. A reason often names what was expected."""
    echoes: Signals = {}
    for name, column in pool.content.named("reasons").items():
        reasons = np.array([as_text(reason) or "" for reason in column.to_pylist()], dtype=object)
        if len(rows := np.flatnonzero(reasons != "")):
            given = [""] * len(rows) if pool.input is None else without_preambles(pool.input[rows])
            shares = overlap(reasons[rows].tolist(), pool.task.show_outputs(pool, rows), given)
            echoes[f"echo: {name}"] = echo = np.zeros(len(pool))
            echo[rows] = shares - shares.mean()
    return echoes


def _measures(table: Outputs, *, words: bool) -> dict[tuple[str, str], Floats]:
    """The signals, whether each is missing, and some plain measures of the texts, by sort and name."""
    measures = {}
    if (doubt := table.task.uncertainty(table)).any():
        measures["signal", "log-probability of no fault"] = np.log1p(-doubt.clip(0, 1 - 1e-12))
    if (signals := table.content.frames.get("signals")) is not None:
        for name, values in zip(signals.column_names, as_matrix(signals).T, strict=True):
            measures["signal", name] = values
            if np.isnan(values).any():
                measures["missing", name] = np.isnan(values).astype(np.float64)
    if words and table.input is not None and table.output is not None:
        given, said = tokens_of(table, "input"), tokens_of(table, "output")
        measures["text", "input's length"] = np.array(list(map(len, without_preambles(table.input))))
        measures["text", "output's length"] = np.array([len(text or "") for text in table.output])
        measures["text", "quoted"] = _quoted(given, said)
    return measures


def _quoted(inputs: Tokens, outputs: Tokens) -> Floats:
    """The share of each output's words that are in its input."""
    numbers, width = {word: number for number, word in enumerate(outputs.vocabulary)}, len(outputs.vocabulary)
    renumbered, quoted = np.array([numbers.get(word, width) for word in inputs.vocabulary], np.int64), []
    for given, said in zip(inputs.blocks(), outputs.blocks(), strict=True):
        held = np.sort(given.rows() * (width + 1) + renumbered[given.words])
        rows = said.rows()
        quoted.append(np.bincount(rows, is_among(np.sort(rows * (width + 1) + said.words), held), len(said)))
    return np.concatenate(quoted) / np.maximum(1, outputs.lengths)


def _prior_names(measures: dict[tuple[str, str], Floats]) -> dict[tuple[str, str], str]:
    """The prior that suits each measure. Answers can turn any of them round.

    Of the log-probabilities, the lowest sums up the most. Any signal that is never above 0 may be one.
    """
    logs = {
        key: np.nanmean(values)
        for key, values in measures.items()
        if (values < 0).any() and not (values > 0).any()
    }
    priors = {
        key: "assurance" if key[0] == "signal" and _ASSURING.search(key[1]) else key[0] for key in measures
    }
    if logs:
        lowest = min(logs, key=lambda key: (not _LOG.search(key[1]), logs[key]))
        priors[lowest] = "log-probability" if _LOG.search(lowest[1]) else "assurance"
    return {key: f"{prior}: {key[1]}" for key, prior in priors.items()}


def _taught(ours: Signals, theirs: Signals, reference: Outputs) -> Floats:
    """The pool's log-odds of failure, by a logistic regression on the reference."""
    theirs = {**theirs, "failure": np.ones(len(reference))}
    signals = np.array([for_faults(values, 2) for values in theirs.values()])
    verdicts = np.array([~reference.faults, reference.faults])
    weights = fit_weights(signals, verdicts, [prior_of(name) for name in theirs])
    return weights @ np.array([ours[name] for name in theirs])
