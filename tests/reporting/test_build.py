import pytest

from faultsift.reporting.claims import claim_tables, finding, judge
from faultsift.reporting.section import Section, mark_best, table


@pytest.mark.parametrize(
    ("true", "of", "most", "verdict"),
    [
        (4, 4, False, "held"),
        (3, 4, False, "partly"),
        (3, 4, True, "held"),
        (2, 4, True, "partly"),
        (1, 4, False, "did not hold"),
        (1, 4, True, "did not hold"),
        (0, 0, False, "not tested"),
    ],
)
def test_the_one_rule_for_claims(true, of, most, verdict):
    assert judge("", "", "", [case < true for case in range(of)], most=most).verdict == verdict


def test_a_smaller_set_up_can_bear_a_claim_out_but_not_refute_it():
    verdicts = [judge("", "", "", cases, smaller=True).verdict for cases in ([1, 1], [1, 0], [0, 0])]
    assert verdicts == ["held", "not tested at this size", "not tested at this size"]


def test_our_questions_stand_apart_and_count_for_nothing_against_the_paper():
    theirs, ours = judge("A", "0.9", "0.9", [1], tolerance="within 0.1"), judge("B", "", "0.1", [0])
    section = Section(key="s", title="", summary="", claims=[theirs], questions=[ours])
    assert finding(section) == "Of 1 claim in its paper, 1 held."
    assert [(title, list(rows[0].values())) for title, rows, _ in claim_tables(section)] == [
        ("The paper's claims", ["held", "A", "0.9", "0.9", "within 0.1"]),
        ("Our further questions", ["did not hold", "B", "0.1"]),
    ]


def test_a_table_has_every_column_that_holds_something():
    made = table("t", "", [{"A": "x", "Empty": None, "B": (0.5, ".1%")}, {"A": "y", "C": 0}], format=".1f")
    assert [(column.title, column.format) for column in made.columns[1:]] == [("B", ".1%"), ("C", ".1f")]
    assert made.rows == [["x", 0.5, None], ["y", None, 0]]


@pytest.mark.parametrize(
    ("values", "lowest", "best"),
    [([1, 3, 3 + 1e-12, None], False, [1, 2]), ([1, 3], True, [0]), ([2, 2], False, [])],
)
def test_ties_for_best_are_marked_unless_all_tie(values, lowest, best):
    marked = mark_best(dict(enumerate(values)), lowest=lowest)
    assert [place for place, cell in marked.items() if cell and cell.best] == best
