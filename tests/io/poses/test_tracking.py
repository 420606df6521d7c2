import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tgait.data import SKELETONS
from tgait.io.following import follow
from tgait.io.tracking import select_person

COCO = SKELETONS["coco17"]


def scene(people, seed=0, noise=1.0):
    """Shuffle people's frames together; also give whom each detection really shows."""
    rng = np.random.default_rng(seed)
    truth = np.concatenate([np.full(len(person), n) for n, person in enumerate(people)])
    frame = np.concatenate([np.arange(len(person)) for person in people])
    pose = np.concatenate(people)[..., :2]
    order = rng.permutation(np.flatnonzero(~np.isnan(pose).all((1, 2))))
    return frame[order], pose[order] + rng.normal(0, noise, pose[order].shape), truth[order]


@given(seed=st.integers(0, 1000), vanishes=st.integers(10, 80), away=st.integers(0, 20))
def test_the_walker_is_followed_past_a_larger_bystander(film, seed, vanishes, away):
    bystander = film("coco17", 300, left=450, scale=280, speed=0, swing=0)
    walker = film("coco17", 120)
    walker[vanishes : vanishes + away] = np.nan
    frame, pose, truth = scene([bystander, walker], seed, noise=3)
    chosen = select_person(frame, pose, COCO)
    assert (truth[chosen] == 1).all()
    assert frame[chosen].tolist() == np.flatnonzero(~np.isnan(walker[:, 0, 0])).tolist()


def test_two_walkers_who_cross_stay_apart(film):
    frame, pose, truth = scene([film("coco17", 90), film("coco17", 90, left=800, speed=-1.2)])
    assert len(set(zip(follow(frame, pose), truth, strict=True))) == 2


def test_a_treadmill_walker_beats_a_bystander_whose_sides_are_swapped(film):
    bystander = film("coco17", 90, left=600, scale=260, speed=0, times=np.full(90, 0.25))
    bystander[np.arange(90) % 20 < 10] = bystander[0, list(COCO.mirrored)]
    frame, pose, truth = scene([bystander, film("coco17", 90, speed=0)])
    assert set(truth[select_person(frame, pose, COCO)]) == {1}


def test_the_choice_is_told_and_can_be_overruled(film, caplog):
    frame, pose, truth = scene([film("coco17", left=900, speed=0, swing=0), film("coco17")])
    ids = [(4, 9)[person] for person in truth]
    with caplog.at_level("INFO"):
        select_person(frame, pose, COCO, ids=ids, source="hall.json")
    assert "hall.json: 2 people; taking the main walker, person 9 (frames 0-39)" in caplog.text
    assert set(truth[select_person(frame, pose, COCO, ids=ids, person="4")]) == {0}
    with pytest.raises(ValueError, match="no person 5; the main ones are 9"):
        select_person(frame, pose, COCO, ids=ids, person=5)


def test_an_id_bridges_a_long_absence(film):
    walker = film("coco17", 200)
    walker[20:180] = np.nan
    frame, pose, truth = scene([walker, film("coco17", 200, left=-500, speed=0, swing=0)])
    assert len(set(follow(frame, pose))) == 3
    assert len(set(follow(frame, pose, ids=truth.tolist()))) == 2


@pytest.mark.parametrize("kind", ["all alike", "place in the frame", "renewed"])
def test_ids_that_are_not_identities_do_not_mislead(film, kind):
    frame, pose, truth = scene([film("coco17"), film("coco17", left=900, speed=0, swing=0)])
    ids = {
        "all alike": 0 * truth,
        "place in the frame": (truth + frame // 7) % 2,
        "renewed": truth + 2 * (frame // 15),
    }[kind]
    assert len(set(zip(follow(frame, pose, ids=ids.tolist()), truth, strict=True))) == 2
    assert len(set(follow(frame, pose, ids=ids.tolist()))) == 2


def test_double_detections_do_not_cut_the_walk(film):
    double = film("coco17", 90, left=108)
    double[np.arange(90) % 10 < 7] = np.nan
    frame, pose, _ = scene([film("coco17", 90), double], noise=4)
    assert len(select_person(frame, pose, COCO)) == 90
