import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tgait.evaluation import folds, hold_out, hold_out_people, related_groups

walks = st.lists(st.tuples(st.sampled_from("aaabbc"), st.integers(0, 9)), min_size=1, max_size=50)


def assert_sound(split, table, groups):
    sides = [split.train, split.val, split.test]
    assert sorted(np.concatenate(sides)) == list(range(len(table)))
    assert sum(len(set(groups[side])) for side in sides) == len(set(groups))
    assert set(table["label"].iloc[split.train]) == set(table["label"])


@settings(max_examples=60)
@given(walks, st.integers(0, 99))
def test_groups_stay_whole_and_every_class_is_trained_on(rows, seed):
    table = pd.DataFrame(rows, columns=["label", "group"])
    groups = table["group"].to_numpy()
    splits = folds(table, groups, 4, seed)
    for split in [hold_out(table, groups, seed=seed), *splits]:
        assert_sound(split, table, groups)
    tested = [row for split in splits for row in split.test]
    assert len(tested) == len(set(tested))
    whole_classes = table.groupby("label")["group"].agg(set)
    needed = {group for found in whole_classes if len(found) == 1 for group in found}
    spare = table[~table["group"].isin(needed)]
    tells_apart = spare["label"].nunique() >= min(2, table["label"].nunique())
    assert sorted(tested) == (spare.index.tolist() if tells_apart else [])


def test_uneven_classes_are_shared_out_evenly():
    table = pd.DataFrame({"label": ["a"] * 70 + ["b"] * 20 + ["c"] * 10})
    split = hold_out(table)
    assert table.iloc[split.test].value_counts().tolist() == [14, 4, 2]
    assert table.iloc[split.val].value_counts().tolist() == [7, 2, 1]
    assert all(table.iloc[fold.test].value_counts().tolist() == [14, 4, 2] for fold in folds(table))
    assert "may be on both sides" in split.note


def test_the_seed_alone_picks_the_split():
    table = pd.DataFrame({"label": list("ab") * 30})
    first, again, other = (hold_out(table, seed=seed).test.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_two_subjects_give_one_to_each_side():
    table = pd.DataFrame({"label": list("abababab"), "subject": list("xxxxyyyy")})
    split = hold_out(table, related_groups(table))
    assert (len(split.train), len(split.val), len(split.test)) == (4, 0, 4)
    assert split.note == "split by subject"
    assert len(folds(table, related_groups(table), 5)) == 2


def test_one_subject_is_split_and_the_note_admits_it():
    table = pd.DataFrame({"label": list("ab") * 10, "subject": "x"})
    split = hold_out(table, related_groups(table))
    assert len(split.test) == 4
    assert "same people are on both sides" in split.note


def test_a_class_for_each_subject_leaves_nothing_to_test():
    table = pd.DataFrame({"label": list("aabb"), "subject": list("xxyy")})
    assert hold_out(table, related_groups(table)).note.startswith("no test walks")
    assert folds(table, related_groups(table)) == []


def test_ordered_walks_are_split_in_contiguous_blocks():
    table = pd.DataFrame({"label": list("ab") * 250, "order": range(500)})
    split = hold_out(table, related_groups(table))
    assert len(split.test) == 100
    assert (np.diff(split.test) > 1).sum() < 5
    assert "contiguous block" in split.note


@pytest.mark.parametrize(
    ("people", "sizes"), [(3, (3, 0, 0)), (6, (4, 0, 2)), (8, (4, 2, 2)), (50, (35, 5, 10))]
)
def test_people_are_on_one_side_only(people, sizes):
    table = pd.DataFrame({"label": np.repeat(np.arange(people), 3).astype(str)})
    split = hold_out_people(table)
    sides = [set(table["label"].iloc[side]) for side in (split.train, split.val, split.test)]
    assert tuple(map(len, sides)) == sizes
    assert ("too few people" in split.note) == (0 in sizes)


def test_people_with_one_recording_are_never_held_out():
    table = pd.DataFrame({"label": list("aabbccddeeffgghh"), "recording": list("aAbBcCdDeeffgghh")})
    for seed in range(5):
        split = hold_out_people(table, seed=seed)
        assert len(split.test) == 4
        assert set(table["label"].iloc[split.test]) < set("abcd")


def test_impossible_shares_are_refused():
    with pytest.raises(ValueError, match="under 1"):
        hold_out(pd.DataFrame({"label": ["a"]}), val=0.5, test=0.5)


def test_a_class_that_is_never_tested_is_named():
    table = pd.DataFrame({"label": list("aabbc"), "subject": list("vwxyz")})
    assert folds(table, related_groups(table), 2)[0].note.endswith("not tested: c")
    assert hold_out(table, related_groups(table), 0, 0.4).note.endswith("not tested: c")
