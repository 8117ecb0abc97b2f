from typing import get_args

import pytest

from faultsift.studies.deeprank import paper
from faultsift.studies.deeprank.claims import claims, leads_table, questions
from faultsift.studies.deeprank.summary import rauc_table
from faultsift.studies.findings import Findings, Measurement


def test_the_papers_own_figures_get_the_verdicts_that_it_gives_them():
    measured = []
    for subject in get_args(paper.PaperSubject):
        measured.append(Measurement("r2", paper.published(paper.FIT, subject)["r2"], subject, 0, "attacked"))
        rauc, gain = paper.published(paper.RAUC, subject), paper.published(paper.GAIN, subject)
        measured += [Measurement("rauc", v, subject, 0, "attacked", name) for name, v in rauc.items()]
        measured += [
            Measurement("gain", v, subject, 0, "held-out", name)
            for name, v in (gain | {"Random": 55}).items()
        ]
    judged = [*claims(Findings(measured), get_args(paper.PaperSubject))]
    assert [claim.verdict for claim in judged] == ["held"] * 6
    fit, _, order, overall, _, retraining = judged
    assert fit.ours == "True of 4 of 4 at the paper's size (0.944 to 0.987)"
    assert order.ours[:14] == retraining.ours[:14] == "True of 3 of 4"
    assert overall.ours == overall.paper
    clean, _, over_random, _ = questions(Findings(measured), [])
    assert (clean.verdict, over_random.verdict) == ("not tested", "not tested at this size")
    assert [*questions(Findings(measured), get_args(paper.PaperSubject))][2].verdict == "did not hold"


@pytest.mark.parametrize(
    ("whole", "small", "of_all", "of_most"),
    [
        ([1], [1, 1], "held", "held"),
        ([1], [1, 0], "not tested at this size", "held"),
        ([1], [0, 0], "not tested at this size", "not tested at this size"),
        ([], [0, 0], "not tested at this size", "not tested at this size"),
        ([0], [0, 0], "did not hold", "not tested at this size"),  # the other two might make a majority
        ([0], [1, 0], "partly", "not tested at this size"),
        ([0, 0], [0], "did not hold", "did not hold"),
    ],
)
def test_only_a_subject_at_the_papers_size_refutes_a_claim(whole, small, of_all, of_most):
    measured = [
        Measurement("rauc", value, str(number), 0, "attacked", method)
        for number, true in enumerate([*whole, *small])
        for method, value in {"DeepRank": true, "MaxP": 0.5, "NBC(0) CTM": 0.5}.items()
    ]
    _, rauc, order, *_ = claims(Findings(measured), [*map(str, range(len(whole)))])
    assert (rauc.verdict, order.verdict) == (of_all, of_most)


def test_leads_are_paired_by_seed_and_count_a_data_set_once():
    gains = {"a1": [(11, 10), (21, 20), (31, 30)], "a2": [(13, 10)], "b": [(14, 10)]}
    measured = [
        Measurement("gain", value, subject, seed, "held-out", method)
        for subject, seeds in gains.items()
        for seed, pair in enumerate(seeds)
        for method, value in zip(("DeepRank", "Sift"), pair, strict=True)
    ]
    [(_, steady, _, _, overall, p)] = leads_table(Findings(measured), {name: name[0] for name in gains}).rows
    assert (steady.low, steady.high) == (1, 1)
    # The data sets give 2 and 4, so t = 3 with one degree of freedom.
    assert (overall.value, overall.high, p) == pytest.approx((3, None, 0.2048), abs=1e-4)


def test_repeats_are_averaged_within_seeds_and_shown_beside_the_paper():
    readings = [("DeepRank", 0, 0.5), ("DeepRank", 0, 0.7), ("DeepRank", 1, 0.8), ("Random", 0, 0.1)]
    measured = [
        Measurement("rauc", value, "ours", seed, "attacked", method) for method, seed, value in readings
    ]
    table = rauc_table(Findings(measured), {"ours": "SVHN VGG-16", "faultless": None})
    (_, deeprank, published, undefined), (_, random, absent, _) = table.rows
    assert [column.title for column in table.columns] == ["Order", "ours", "ours, paper", "faultless"]
    assert (deeprank.value, deeprank.best, random.best) == (pytest.approx(0.7), True, False)
    assert (published, absent, undefined.status) == (0.995, None, "undefined")
