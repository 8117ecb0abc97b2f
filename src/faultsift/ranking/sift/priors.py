"""How much each signal is trusted before any answer, and how readily answers change that.

The means are near the weights that the development pools ended up with.
"""

from faultsift.ranking.sift.stack import Prior

PRIORS = {
    # Any task: evidence for an outcome, from the answers. There is one of each for every view.
    "region": Prior(1.2, 2.5, signed=True),
    "votes": Prior(0.25, 1.5, signed=True),
    "residual votes": Prior(0.8, 1.5, signed=True),
    # Any task: evidence of a fault.
    "base rate": Prior(0.0, 0.7),
    "other outcome": Prior(1.0, 0.3),
    "faulty region": Prior(0.7, 2.5, signed=True),
    # Any task: all the opinions, or all the grades, by their shares, and then each by itself.
    "disputes": Prior(1.0, 1.0, signed=True),
    "dispute": Prior(0.0, 0.25),
    "grades": Prior(2.5, 2.0),
    "grade": Prior(0.0, 0.5),
    # Classification: evidence for a class.
    "predicted": Prior(-0.35, 0.6),
    "gap": Prior(0.2, 0.2),
    "root gap": Prior(1.0, 0.5),
    "relative gap": Prior(0.2, 0.5),
    "usual gaps": Prior(0.9, 0.7),
    "gap among many": Prior(0.3, 0.1),
    "gap beside critic": Prior(0.25, 0.25),
    "rivals": Prior(0.4, 0.25, signed=True),
    "rival": Prior(0.0, 0.1),
    "critic": Prior(0.13, 0.1, signed=True),
    "tamed critic": Prior(0.05, 0.25, signed=True),
    "critic's guess": Prior(0.0, 0.1, signed=True),
    "nearness": Prior(0.5, 0.7, signed=True),
    "words opinion": Prior(1.2, 0.7, signed=True),
    "encoded opinion": Prior(1.0, 0.7, signed=True),
    "words dissent": Prior(0.35, 0.5, signed=True),
    "encoded dissent": Prior(0.65, 0.5, signed=True),
    "model neighbours": Prior(0.3, 0.35, signed=True),
    "encoded neighbours": Prior(0.85, 0.5, signed=True),
    "words neighbours": Prior(0.5, 0.5, signed=True),
    # Classification: evidence of a fault.
    "doubt": Prior(0.0, 0.5),
    "height": Prior(0.0, 0.2),
    "remoteness": Prior(0.05, 0.2),
    "suspicion": Prior(0.3, 0.4, signed=True),
    "guessed suspicion": Prior(0.0, 0.4, signed=True),
    # Multi-label.
    "error": Prior(0.0, 1.0),
    "added": Prior(0.0, 0.7),
    "error's odds": Prior(0.9, 0.3),
    "words shift": Prior(0.0, 1.0, signed=True),
    "encoded shift": Prior(1.0, 1.0, signed=True),
    "any error's odds": Prior(0.2, 0.3),
    "nothing predicted": Prior(0.0, 1.5),
    "nothing where all have some": Prior(2.0, 2.5),
    "classes predicted": Prior(0.0, 0.3),
    # Regression.
    "off": Prior(-2.3, 1.0),
    "strictness": Prior(1.0, 0.5),
    "extremity": Prior(0.0, 0.15),
    "size": Prior(0.0, 0.25),
    "overshoot": Prior(0.0, 0.3),
    "words pull": Prior(0.5, 0.4, signed=True),
    "words distance": Prior(0.1, 0.3),
    "encoded pull": Prior(0.5, 0.5, signed=True),
    "encoded distance": Prior(0.3, 0.4),
    "references' remoteness": Prior(0.4, 0.15),
    "references' pull": Prior(0.7, 0.4, signed=True),
    "references' distance": Prior(1.0, 0.5),
    "references' bias": Prior(0.3, 0.5, signed=True),
    "references' error": Prior(0.7, 0.5, signed=True),
    # Detection, beside a verdict's.
    "boxes": Prior(0.1, 0.4),
    "faint boxes": Prior(0.0, 0.4),
    "small boxes": Prior(0.1, 0.4),
    "overlap": Prior(0.1, 0.4),
    "no box": Prior(0.5, 1.5),
    "unconfirmed": Prior(0.0, 2.0),
    "overlooked": Prior(0.0, 2.0),
    # Verdicts.
    "failure": Prior(-1.8, 1.0),
    "log-probability": Prior(-1.1, 0.9),
    "assurance": Prior(-0.5, 0.9),
    "signal": Prior(0.0, 0.6),
    "missing": Prior(0.0, 0.5),
    "text": Prior(0.0, 0.18),
    "with grades": Prior(0.0, 0.3),
    "echo": Prior(0.0, 3.0),
    "reference's odds": Prior(1.0, 0.3),
    "words warning": Prior(2.0, 1.5, signed=True),
    "encoded warning": Prior(2.0, 1.5, signed=True),
}


def prior_of(signal: str) -> Prior:
    """Signals that share a prior differ after a colon, as in ``votes: encoded``."""
    return PRIORS[signal.partition(":")[0]]
