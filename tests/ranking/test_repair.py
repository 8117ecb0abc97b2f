"""The rankers for retraining, against slow obvious versions and pools whose faults are known."""

import numpy as np

import faultsift as fs
from faultsift.ranking.evaluation.evaluate import expand
from faultsift.ranking.methods import repair
from faultsift.ranking.scoring.embedding import unit
from faultsift.ranking.scoring.points import far_apart


def clumps():
    """Ten tight groups of 30 inputs. The model doubts five of them, and the first most of all."""
    rng, group = np.random.default_rng(0), np.repeat(np.arange(10), 30)
    doubt = np.select([group == 0, group < 5], [0.49, 0.4], 0.001)
    trace = np.eye(10)[group] + 0.02 * rng.normal(size=(300, 10))
    return fs.Outputs(probs=np.column_stack([1 - doubt, doubt]), trace=trace), group


def test_the_lazy_cover_is_the_plain_greedy_one():
    rng = np.random.default_rng(0)
    points, taken, weights = unit(rng.normal(size=(80, 5))), unit(rng.normal(size=(4, 5))), rng.random(80)

    def worth(places):
        cosines = (np.vstack([taken, points[places]]) @ points.T).max(axis=0)
        return np.exp((cosines - 1) / repair._WIDTH) @ weights

    plain = []
    for _ in range(15):
        plain.append(max(range(80), key=lambda place: worth([*plain, place])))
    assert repair.cover(points, weights, taken, 15) == plain


def test_it_takes_one_of_each_doubted_group_where_margin_takes_five_alike():
    pool, group = clumps()
    first = {name: group[pool.rows(fs.rank(pool, name, budget=5)["id"])] for name in ("repair", "margin")}
    assert sorted(first["repair"]) == [0, 1, 2, 3, 4]
    assert set(first["margin"]) == {0}


def test_a_reopened_campaign_keeps_away_from_the_inputs_that_are_out(tmp_path):
    (pool, group), handed = clumps(), []
    for name in "abcde":
        with fs.Campaign(pool, method="repair", path=tmp_path / "labels.sqlite") as campaign:
            handed += campaign.next(1, audit_share=0, by=name)
    assert sorted(group[pool.rows(handed)]) == [0, 1, 2, 3, 4]


def test_a_pool_beyond_the_shortlist_is_listed_whole(monkeypatch):
    for name, size in {"_SHORTLIST": 60, "_ROUND": 20, "_MOST_SPREAD": 50}.items():
        monkeypatch.setattr(repair, name, size)
    pool, group = clumps()
    rows = pool.rows(fs.rank(pool, "repair")["id"])
    assert sorted(rows) == list(range(300))
    assert sorted(group[rows[:5]]) == [0, 1, 2, 3, 4]


def test_core_set_visits_every_group_and_badge_the_doubted_ones():
    pool, group = clumps()
    first = {name: group[pool.rows(fs.rank(pool, name, budget=10)["id"])] for name in ("core-set", "badge")}
    assert sorted(first["core-set"]) == list(range(10))
    # The sure inputs' gradients are all but 0, so together they are one more group.
    assert set(first["badge"][:6].clip(max=5)) == set(range(6))


def test_factors_stand_for_their_outer_products():
    left, right = np.random.default_rng(0).normal(size=(2, 40, 3))
    whole = np.einsum("ij,ik->ijk", left, right).reshape(40, -1)
    orders = [far_apart(each, np.random.default_rng(1), draw=True) for each in ([left, right], [whole])]
    assert orders[0].tolist() == orders[1].tolist()


def test_all_means_the_rankers_that_seek_faults():
    assert {"repair", "badge", "core-set"} & set(expand(["all", "badge"])) == {"badge"}
