"""The parts that rankers play in a comparison."""

SIFT = "sift"
UNANSWERED = " with no answers"
"""After a ranker's name: its whole order before any label is known, which ``faultsift rank`` gives."""
NO_ANSWERS = SIFT + UNANSWERED
UNAIDED = " with no opinions"
"""After a ranker's name: on the pool without other models' opinions and without grades."""
NO_OPINIONS = SIFT + UNAIDED
TRACE_ONLY = "sift:layers=false,words=false,encoded=false"
NO_ENCODER = "sift:encoded=false"

SIFTS = {
    "Sift, last layer, no answers": TRACE_ONLY + UNANSWERED,
    "Sift, last layer": TRACE_ONLY,
    "Sift, everything, no answers": NO_ANSWERS,
    "Sift, everything": SIFT,
}
"""Sift by what it is given, with and without answers."""

CONTROLS = ("stock-reference", "stock-answers")
"""Stock classifiers that are given all that Sift is."""


def ranker_of(method: str) -> str:
    """The registered ranker, with any options, behind a method's name."""
    return method.removesuffix(UNANSWERED).removesuffix(UNAIDED)


def is_sift(method: str) -> bool:
    return ranker_of(method).partition(":")[0] == SIFT


def is_rival(method: str) -> bool:
    return not is_sift(method) and method not in (*CONTROLS, "random")
