import numpy as np
import pytest
import torch
from torch.nn.functional import normalize, pad

import tgait
from tgait.datasets import SyntheticWalks
from tgait.inference.impostors import Impostors, calibration_rows
from tgait.recipes import load_recipe
from tgait.training import fit


def population(people, walks, dimensions=24):
    """Synthetic embeddings on a sphere, with a cluster for each person."""
    centres = torch.randn(people, 1, dimensions)
    embeddings = normalize(centres + 0.25 * torch.randn(people, walks, dimensions), dim=-1)
    return embeddings.flatten(0, 1), np.arange(people).repeat(walks)


def measure(embeddings, people, unseen):
    return Impostors.measure(embeddings, people, np.arange(len(people)), unseen)


@pytest.mark.parametrize(("unseen", "trained"), [(2, 8), (10, 90)])
@pytest.mark.parametrize(("people", "walks"), [(17, 3), (200, 2), (4, 50)])
def test_the_stated_rate_holds_and_the_enrolled_get_in(unseen, trained, people, walks):
    accepted, named = [], []
    for _ in range(12):
        embeddings, who = population(unseen + trained, 5)
        impostors = measure(embeddings, who, who < unseen)
        threshold = impostors.threshold(0.01, np.full(people, walks))
        own = population(people, walks + 1)[0].view(people, walks + 1, -1)
        gallery = own[:, 1:].flatten(0, 1)
        for rates, probes in ((accepted, population(500, 1)[0]), (named, own[:, 0])):
            rates.append(float((torch.cdist(probes, gallery).amin(1) <= threshold).float().mean()))
    assert np.mean(accepted) <= 0.01
    assert np.mean(named) > (0.95 if unseen == 10 else 0.7)


def test_unseen_people_who_crowd_together_lower_the_threshold():
    embeddings, who = population(50, 5)
    unseen = who < 3
    crowded = embeddings.clone()
    crowded[unseen] = normalize(embeddings[unseen] + 3 * embeddings[0])
    usual, lowered = (
        measure(rows, who, unseen).threshold(0.01, np.ones(5)) for rows in (embeddings, crowded)
    )
    assert lowered < usual / 2


def test_the_rate_holds_though_the_trained_people_lie_more_evenly_than_new_ones():
    def newcomers(people, walks):
        return pad(population(people, walks, 12)[0], (0, 116))

    accepted = []
    for _ in range(12):
        embeddings, who = population(100, 5, 128)
        embeddings[who < 10] = newcomers(10, 5)
        threshold = measure(embeddings, who, who < 10).threshold(0.01, np.full(17, 3))
        nearest = torch.cdist(newcomers(500, 1), newcomers(17, 3)).amin(1)
        accepted.append(float((nearest <= threshold).float().mean()))
    assert np.mean(accepted) <= 0.01


def test_look_alikes_that_the_calibration_never_met_are_kept_out():
    embeddings, who = population(100, 5, 128)
    threshold = measure(embeddings, who, who < 10).threshold(0.01, np.full(17, 3))
    centres = torch.randn(50, 1, 128)
    enrolled, again, look_alikes = (
        normalize(around + 0.25 * torch.randn(50, 3, 128), dim=-1)
        for around in (centres, centres, centres + 1.2 * torch.randn_like(centres))
    )
    assert torch.cdist(again, enrolled).amin(2).max() < threshold
    assert (torch.cdist(look_alikes, enrolled).amin(2) > threshold).float().mean() > 0.9


def test_clips_of_one_recording_do_not_show_how_a_person_varies():
    embeddings, who = population(20, 2)
    twice = np.arange(len(who)).repeat(2)
    whole = measure(embeddings, who, who < 10)
    clipped = Impostors.measure(embeddings[twice], who[twice], twice, who[twice] < 10)
    by_hand = (embeddings[0:20:2] - embeddings[1:20:2]).norm(dim=1).quantile(0.5).item()
    assert [whole.own, clipped.own] == pytest.approx([by_hand, by_hand], rel=1e-4)
    assert Impostors.measure(embeddings, who, who, who < 10).own == np.inf


def test_nothing_is_measured_without_evidence():
    embeddings, who = population(6, 3)
    assert measure(embeddings, who, who == 0) is None
    assert measure(torch.ones_like(embeddings), who, who < 2) is None
    assert Impostors.from_statistics({}) is None


def test_calibration_takes_a_bounded_sample_of_the_rows_offered():
    people = np.arange(300).repeat(8)
    rows = calibration_rows(people, np.arange(800, 2400))
    assert rows.min() >= 800
    assert np.unique(people[rows], return_counts=True)[1].tolist() == [5] * 100


def test_fit_saves_what_its_held_out_people_show(tmp_path):
    walks = SyntheticWalks(people=6, walks_each=2, seconds=2, label="person")
    brief = {"trainer.max_epochs": 1, "batches.per_epoch": 2, "batches.size": 4}
    fit(load_recipe("identity", brief), tmp_path, walks)
    recognizer, people = tgait.load(tmp_path), walks.table["label"].to_numpy(str)
    unseen = ~np.isin(people, recognizer.classes)
    expected = measure(recognizer.embed(walks), people, unseen)
    saved = Impostors.from_statistics(recognizer.statistics)
    assert vars(saved) == pytest.approx(vars(expected), rel=1e-3)
