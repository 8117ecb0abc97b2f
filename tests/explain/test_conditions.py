"""The conditions that slices are made of."""

import faultsift as fs
from faultsift.explain.conditions import conditions_of


def test_phrases_are_read_past_a_shared_system_prompt():
    rules = " ".join(f"Rule {number} is about each refund." for number in range(2_000))
    asked = [f"{'A refund' if row % 4 else 'The parcel'} for order {row}" for row in range(40)]
    pool = fs.Outputs(input=[f"{rules}\n{text}" for text in asked], output=["ok"] * 40)
    assert any("refund" in each for each in conditions_of(pool, None, 0).descriptions)
