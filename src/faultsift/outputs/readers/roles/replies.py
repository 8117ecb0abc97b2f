"""The roles in a table of clips or pictures with their texts. There, a column of words is never the input."""

from faultsift.outputs.readers import names
from faultsift.outputs.readers.resolver import Resolver

_HYPOTHESES = ("hypothesis", "hyp", "pred_text")
_REFERENCES = (*names.LABEL_NAMES, "reference", "ref", "expected")
_EITHER = ("transcript", "transcription", "text", "sentence")
"""The model's text if no other column is, and otherwise the right one."""


def settle_transcripts(found: Resolver, *, has_output: bool) -> None:
    """Settle the ``input``, and those of ``output`` and ``label`` that have a usual name."""
    files = [each for each in found.free if each.names_files]
    found.give("input", sorted(files, key=lambda each: names.key(each) in names.ID_NAMES)[:1])
    found.settled.setdefault("input", [*found.roles.get("input", ())])
    if has_output:
        predictions = [each for each in found.free if names.names_a_prediction(each) and each.is_text]
        said = [*found.named((*names.OUTPUT_NAMES, *_HYPOTHESES)), *predictions]
        found.choose("output", [[each] for each in said[:1] or found.named(_EITHER)], "the model's text")
    found.give(
        "label", [*found.named(_REFERENCES), *filter(names.says_truth, found.free), *found.named(_EITHER)][:1]
    )
    found.settled |= {role: [*found.roles[role]] for role in ("output", "label") if found.roles.get(role)}
