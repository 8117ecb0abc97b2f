"""``faultsift campaign label``: one input at a time, an answer to a line."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from faultsift.cli.campaign.options import (
    AuditShare,
    By,
    Setup,
    Steer,
    check_baseline,
    check_shown,
    hands_out,
    share_for,
)
from faultsift.cli.campaign.results import print_status
from faultsift.cli.options import Pool, reads_tables
from faultsift.cli.printing import printable
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.wording import counted
from faultsift.outputs.abridging import abridged
from faultsift.outputs.blindness import Blindness
from faultsift.outputs.readers.options import ReadOptions

if TYPE_CHECKING:
    from faultsift.labelling.campaign import Campaign
    from faultsift.outputs.table import Outputs

_ANSWERS = {
    "one-class": "A class, or the start of its name: the true one.  /n: none of these classes.",
    "some-classes": "Classes, or the starts of their names, with commas: the true ones.  /n: none.",
    "number": "A number: the true value.",
    "pass-fail": "f: it is wrong, with room for a note and the right output.",
    "boxes": "Or type the true boxes, in the same form.",
    "text": "Or type the right answer.",
}
_LEASE = 900
"""Seconds until the input on a killed terminal's screen goes to someone else."""
_GUESSES = 3
_LONGEST_TEXT = 4_000
_ATTRIBUTES = 30


@reads_tables
@hands_out
def label(
    pool: Pool,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many answers.")] = None,
    audit_share: AuditShare = None,
    steer: Steer = 0,
    by: By = None,
    *,
    blind: Blindness | None,
    setup: Setup,
    reading: ReadOptions,
) -> None:
    """Label in the terminal. Each answer is saved at once, and helps to choose the next input.

    Example: faultsift campaign label pool.parquet --reference reference.parquet
    """
    from faultsift.labelling.from_files import open_campaign
    from faultsift.labelling.remembered import changing

    check_baseline(pool, setup.baseline)
    with changing(pool, setup.path):
        campaign = open_campaign(pool, **vars(setup), **reading)
        if blind:
            check_shown(campaign, blind)
        share = share_for(campaign, audit_share)
        take = partial(campaign.next, audit_share=share, steer=steer, by=by, lease=_LEASE)
        take(0)  # the ranker sets itself up, or fails to
    with campaign:
        print(_keys(campaign.pool, blind))
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            _converse(campaign, take, count, by, blind)
        print()
        print_status(campaign.status())


def _keys(pool: "Outputs", blind: Blindness | None) -> str:
    right = "Enter: the model is right.  " if _takes_enter(pool, blind) else ""
    return f"{right}{_ANSWERS[pool.task.widget]}\n?: unsure.  /u: undo.  /q: quit."


def _takes_enter(pool: "Outputs", blind: Blindness | None) -> bool:
    """Whether an empty line says that the model is right."""
    return pool.task.judges_output or not (blind or pool.task.widget == "number")


def _converse(
    campaign: "Campaign",
    take: Callable[[], list[str]],
    count: int | None,
    by: str | None,
    blind: Blindness | None,
) -> None:
    """Undo reaches only this sitting's answers, never an import made under the same name."""
    held: list[str] = []
    answered: list[str] = []
    try:
        while len(answered) != count:
            if not (held := held or take()):
                print("\nThere are no more inputs to hand out.")
                return
            _show(campaign, held[0], blind)
            reply = input("> ").strip()
            if reply == "/q":
                return
            try:
                if not reply and not _takes_enter(campaign.pool, blind):
                    raise FaultsiftError("'' is no answer.")
                if reply != "/u":
                    _answer(campaign, held[0], reply, by)
                    answered.append(held.pop(0))
                elif answered:
                    held = campaign.undo(answered.pop(), by=by, lease=_LEASE) + held
                else:
                    print("Nothing to undo.")
            except FaultsiftError as error:
                print(printable(str(error)), _keys(campaign.pool, blind), sep="\n")
    finally:
        campaign.release(held)


def _answer(campaign: "Campaign", name: str, reply: str, by: str | None) -> None:
    pool, old = campaign.pool, campaign.baseline
    answer, remarks, rights, verdicts = _meaning(reply, pool, name), {}, {}, {}
    if pool.task.judges_output and answer == "fail":
        remarks[name], rights[name] = input("Note, if any> "), input("The right output, if you know it> ")
    if old and old.task.judges_output and name in old.row_of and answer in pool.task.choices:
        (said,) = old.task.show_outputs(old, old.rows([name]))
        if said != pool.task.show_outputs(pool, pool.rows([name]))[0] and not campaign.baseline_verdict(name):
            _show_text("The baseline said:", said)
            verdicts[name] = _meaning(input("> ").strip(), old, name)
    campaign.record({name: answer}, notes=remarks, corrections=rights, baseline=verdicts, by=by)
    print(printable(f"Recorded: {answer}"))


def _show(campaign: "Campaign", name: str, blind: Blindness | None) -> None:
    pool, state = campaign.pool, campaign.status()
    one = pool.take(pool.rows([name]))
    faults = "" if blind else f", {counted(state.faults, 'fault')}"
    heading = f"\n[{counted(state.spent, 'answer')}{faults}]  id {printable(name)}"
    _show_text(heading, None if one.input is None else one.input[0])
    if (attributes := one.attributes) is not None and (not blind or blind.show):
        attributes = attributes[list(dict.fromkeys(blind.show if blind else attributes))].dropna(axis=1)
        cells = [f"{key}: {column.iloc[0]}"[:_LONGEST_TEXT] for key, column in attributes.items()]
        print(printable(f"  {listing(cells, _ATTRIBUTES)}"))
    if blind and not one.task.judges_output:
        return
    if one.output is not None:
        _show_text("The model says:", one.output[0])
    elif one.task.one_class:
        likeliest = dict.fromkeys([one.predicted[0], *(-one.probs[0]).argsort(kind="stable")[:_GUESSES]])
        guesses = (f"{one.classes[number]} {one.probs[0, number]:.0%}" for number in likeliest)
        print(printable(f"The model says: {', '.join(guesses)}"))
    else:
        print(printable(f"The model says: {one.task.show_outputs(one)[0]}"))
    for model, opinion in () if blind else one.opinions.items():
        _show_text(printable(f"Opinion of {model}:"), opinion.task.show_outputs(opinion)[0])


def _show_text(heading: str, text: str | None) -> None:
    print(heading)
    for line in abridged(text or "", _LONGEST_TEXT).splitlines():
        print(f"  {printable(line)}")


def _meaning(reply: str, pool: "Outputs", name: str) -> str:
    """The answer that `reply` stands for, as the task shows it."""
    from faultsift.outputs.classes import NO_CLASS_TEXT
    from faultsift.outputs.tasks.base import NoAnswer

    task = pool.task
    if not reply:
        return task.show_all(pool.predicted[pool.rows([name])])[0] or ""
    try:
        label = task.parse(NO_CLASS_TEXT if reply == "/n" else reply)
    except FaultsiftError:
        if not task.choices:
            raise
        parts = reply.split(",") if task.many_classes else [reply]
        found = [_completed(part.strip(), task.choices) for part in parts]
        label = task.parse(found if task.many_classes else found[0])
    if label is NoAnswer.EMPTY:
        raise FaultsiftError(f"{reply!r} is no answer.")
    return label.value if isinstance(label, NoAnswer) else task.show(label)


def _completed(start: str, choices: tuple[str, ...]) -> str:
    """A number is never the start of a longer one."""
    if start in choices:
        return start
    starting = [one for one in choices if one.casefold().startswith(start.casefold())]
    if len(starting) == 1 and not start.isdecimal():
        return starting[0]
    raise FaultsiftError(f"{start!r} is not one class. Choose from: {listing(starting or choices, 30)}.")
