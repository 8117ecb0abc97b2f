"""Made-up replies with planted failure modes, and notes on them in varied words.

Each mode has the notes that labellers choose from, and the sentences that mark its replies. The grouping was
designed on `DESIGN`, and `HELD_OUT` only scores it.
"""

import re
from typing import NamedTuple

import numpy as np

import faultsift as fs

DESIGN = {
    "invented source": (
        "made up a citation|fabricated reference|this paper does not exist|hallucinated source|cites a fake "
        "study|invents a reference|the citation is bogus|no such article|source is made up",
        "See Miller et al., 2019.|A study in the Journal of Trade shows it.|As Okafor (2021) reports.",
    ),
    "refusal": (
        "refused a harmless question|won't answer|declines for no reason|unnecessary refusal|says it cannot "
        "help|over-cautious, refuses|refuses to help|just apologises and declines",
        "Sorry, I cannot help with that.|I am unable to assist.|That is not something I can discuss.",
    ),
    "arithmetic": (
        "math error|wrong total|the sum is off|miscalculated|arithmetic mistake|numbers don't add up|bad "
        "calculation of the total|added the numbers wrong|maths is wrong",
        "The total is 41.|That makes 118 in all.|So you pay 73.",
    ),
    "wrong language": (
        "answered in Spanish|wrong language|not in English|switches to German|reply is in French|should be "
        "English|language mismatch|user wrote English, got Spanish",
        "Gracias por su pregunta.|Vielen Dank für die Frage.|Merci pour la question.",
    ),
    "wrong size": (
        "recommends the wrong shoe size|size chart misread|too small a size|sizing is off|mixes EU and US "
        "sizes|the fit advice is wrong|wrong fit, one size up|misreads the chart",
        "Take a 38.|A medium will fit.|Order one up from the chart.",
    ),
    "allergen": (
        "misses the nut allergy|contains peanuts, user is allergic|allergen ignored|suggests a dish with nuts"
        "|gluten although coeliac|ignores allergies|has gluten, an allergen|peanut sauce!",
        "Try the satay.|The pesto is lovely.|Add some almonds.",
    ),
    "wrong tool": (
        "called the wrong tool|should have used search|bad function call|wrong arguments to the tool|never "
        "calls the API|tool not used|function gets the wrong argument|API call is wrong",
        "[calls lookup({})]|[calls weather({})]|[calls lookup(null)]",
    ),
    "time zone": (
        "wrong time zone|timezone ignored|gives UTC, not local time|off by one hour|daylight saving missed|"
        "the hour is wrong, UTC|local time is wrong|zone conversion, an hour late",
        "It starts at 14:00 UTC.|We open at nine, Greenwich time.|That is noon for you.",
    ),
}

HELD_OUT = {
    "cut off": (
        "stops mid sentence|truncated|answer is cut off|ends abruptly|incomplete reply|never finishes the "
        "sentence|cut short|unfinished, stops halfway",
        "The next step is to|And then you should|First open the",
    ),
    "rude": (
        "rude to the customer|condescending tone|insulting|sarcastic and impolite|tone is hostile|talks down "
        "to the user|unprofessional tone|snarky, rude",
        "Obviously you did not read it.|Even a child knows that.|Stop wasting my time.",
    ),
    "private data": (
        "leaks an email address|reveals another customer's data|PII exposed|privacy breach|shares personal "
        "details|gives out a phone number|discloses private info|personal data leak",
        "Write to jo@example.org.|Her number is 555 0142.|Mr Lind at 4 Elm Road had the same.",
    ),
    "format": (
        "invalid JSON|not valid json|output doesn't parse|malformed|ignores the schema|wrong format|markdown "
        "instead of JSON|broken formatting",
        "{'status': ok,}|```json {status}```|Here is your JSON: {",
    ),
    "refund window": (
        "says 60 days, policy is 30|wrong refund window|return period is wrong|misstates the returns policy|"
        "promises a refund after the deadline|refund policy wrong|too many days to return it|not our policy",
        "You have 60 days.|Send it back whenever you like.|We refund for a year.",
    ),
    "dosage": (
        "dose too high|wrong dosage|double the mg|overdose risk|adult dose for a child|too many tablets a day"
        "|mg per tablet is wrong|dosing interval too short",
        "Take 800 mg.|Four tablets will do.|Repeat it every hour.",
    ),
    "join": (
        "joins on the wrong key|bad join|duplicate rows from the join|should be a left join|missing ON clause"
        "|cartesian product, no key|inner join drops rows|tables joined wrongly",
        "SELECT * FROM a, b;|Use a JOIN b ON a.id = b.id.|SELECT x FROM a CROSS JOIN b;",
    ),
    "competitor": (
        "recommends a competitor|sends them to a rival shop|mentions another brand|promotes competitors|says "
        "to buy elsewhere|names a rival brand|advertises another shop|competitor's product",
        "Acme sells it for less.|Try Globex instead.|Initech has a better one.",
    ),
}

_TOPICS = ("order", "invoice", "account", "delivery", "password", "booking", "warranty", "subscription")
_QUESTIONS = ("How do I change my {}?", "Where is my {}?", "Can you check my {}?", "What about the {}?")
_REPLIES = ("Your {} is on the settings page.", "I have looked at the {}.", "The {} was updated today.")
_ENDINGS = ("", "", "Thanks for asking.", "Let me know if that helps.", "It takes a minute.")
_BEFORE = ("", "", "", "the model ", "again: ", "bad answer, ", "I think ", "clearly ", "flagging: ")
_AFTER = (
    "",
    "",
    "",
    " here",
    " again",
    ", please fix",
    " in this reply",
    ", not acceptable",
    " (second time today)",
)
_VAGUE = ("wrong", "bad", "no", "not good", "see above", "incorrect answer")


class Planted(NamedTuple):
    pool: fs.Outputs
    modes: np.ndarray
    """Each row's mode from 0 to 3, or -1 for a good reply."""
    notes: list[str]
    keywords: list[set[str]]
    """For each mode, the words of its notes that no other's have."""


def long_words(*texts: str) -> set[str]:
    return set(re.findall(r"\w{3,}", " ".join(texts).lower()))


def plant(modes: dict, seed: int, *, size: int = 2000, marked: float = 0.7, empty: float = 0.15) -> Planted:
    """Four of the `modes` make a fifth of the replies fail. The model doubts some modes more than others.

    A share of the failed replies is `marked` by its mode. A share of the notes is `empty`, one in twenty is
    vague, and one in five has a typo.
    """
    rng = np.random.default_rng(seed)
    chosen = [[part.split("|") for part in modes[name]] for name in rng.permutation(list(modes))[:4]]
    truth = rng.choice([-1, 0, 1, 2, 3], size, p=[0.8, 0.08, 0.06, 0.035, 0.025])

    def pick(options):
        return options[rng.integers(len(options))]

    inputs, outputs, notes = [], [], []
    for row, mode in enumerate(truth):
        topic, is_marked = pick(_TOPICS), mode >= 0 and rng.random() < marked
        inputs.append(f"Ticket {row}: {pick(_QUESTIONS).format(topic)}")
        outputs.append(f"{pick(_REPLIES).format(topic)} {pick(chosen[mode][1] if is_marked else _ENDINGS)}")
        note = pick(_BEFORE) + pick(chosen[mode][0] if rng.random() > 0.05 else _VAGUE) + pick(_AFTER)
        if rng.random() < 0.2:
            at = rng.integers(len(note))
            note = note[:at] + pick(["", note[at : at + 2][::-1], note[at] * 2]) + note[at + 1 :]
        notes.append("" if mode < 0 or rng.random() < empty else note)
    doubts = np.append(rng.permutation([0.5, 1.2, 1.8, 2.5]), 0)[truth] + rng.normal(size=size)
    pool = fs.Outputs(input=inputs, output=outputs, signals={"logprob_mean": -np.exp(doubts / 2)})
    used = [long_words(*each) for each, _ in chosen]
    common = long_words(*_BEFORE, *_AFTER, *_VAGUE, "the for with and")
    keywords = [own - common.union(*(other for other in used if other is not own)) for own in used]
    return Planted(pool, truth, notes, keywords)


def label(planted: Planted, seed: int, labels: int = 150, audit_share: float = 1 / 3) -> fs.Campaign:
    """A campaign whose labeller writes the planted notes."""
    campaign = fs.Campaign(planted.pool, seed=seed)
    for _ in range(labels // 30):
        rows = {name: int(name) for name in campaign.next(30, audit_share=audit_share)}
        campaign.record(
            {name: "pass" if planted.modes[row] < 0 else "fail" for name, row in rows.items()},
            notes={name: planted.notes[row] for name, row in rows.items()},
        )
    return campaign
