"""The parts that rankers play in a comparison."""

SIFT = "sift"
UNANSWERED = " with no answers"
"""After a ranker's name: its whole order before any label is known, which ``faultsift rank`` gives."""
NO_ANSWERS = SIFT + UNANSWERED
TRACE_ONLY = "sift:layers=false,words=false,encoded=false"
NO_ENCODER = "sift:encoded=false"

CONTROLS = ("stock-reference", "stock-answers")
"""Stock classifiers that are given all that Sift is."""


def ranker_of(method: str) -> str:
    """The registered ranker, with any options, behind a method's name."""
    return method.removesuffix(UNANSWERED)


def is_sift(method: str) -> bool:
    return ranker_of(method).partition(":")[0] == SIFT
