import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import fractional_matrix_power
from sklearn.linear_model import Ridge

from tgait.nn import CovarianceHead, second_moments


def embeddings(walks, loudness=1.0):
    """Two features of a network, then the moments of two streams of three joints in 2D."""
    x = torch.randn(walks, 3, 5, 4) * torch.rand(walks, 3, 1, 4) * torch.tensor([1, 1, 9, 9])
    return torch.cat([torch.randn(walks, 2), second_moments(loudness * x, None, 2)], 1)


def fitted(known, labels, balance=0.0):
    head = CovarianceHead(2, 2, 6, 3).eval()
    head.fit(known, labels, balance)
    return head


@pytest.mark.parametrize("bf16", [False, True])
def test_moments_are_the_mean_outer_products_of_real_frames(bf16):
    x, lengths = torch.randn(2, 3, 5, 4), torch.tensor([5, 2])
    with torch.autocast("cpu", enabled=bf16):
        found = second_moments(x, torch.arange(5) < lengths[:, None], 2).view(2, 2, 6, 6)
    for walk, stream in np.ndindex(2, 2):
        frames = [x[walk, :, t, 2 * stream :][:, :2].flatten() for t in range(lengths[walk])]
        expected = torch.stack([frame.outer(frame) for frame in frames]).mean(0)
        torch.testing.assert_close(found[walk, stream], expected)


@given(st.floats(0, 1), st.floats(0.2, 8))
def test_it_agrees_with_scipys_root_and_scikit_learns_ridge(balance, loudness):
    known, new, labels = embeddings(15), embeddings(4, loudness), torch.tensor([0, 0, 0, 1, 2] * 3)
    head = fitted(known, labels, balance)

    moments = torch.cat([known, new])[:, 2:].double().numpy().reshape(-1, 2, 6, 6)
    usual = np.median(np.trace(moments[:15], axis1=2, axis2=3) / 6, 0)[:, None, None]
    roots = [fractional_matrix_power(np.eye(6) + m, -0.5) for m in np.vstack(moments / usual)]
    x = np.reshape(roots, (19, -1))
    weights = np.bincount(labels)[labels] ** -balance
    spread = ((x[:15] - np.average(x[:15], 0, weights)) ** 2).sum(1).mean()
    ridge = Ridge(0.2 * spread).fit(x[:15], 5 * np.eye(3)[labels], weights / weights.mean())
    expected = (head.linear(new[:, :2]).detach().numpy() + ridge.predict(x[15:])) / 2
    np.testing.assert_allclose(head(new).detach(), expected, atol=2e-3)


def test_the_linear_head_answers_alone_in_training_and_until_the_fit():
    known = embeddings(6)
    for head in (CovarianceHead(2, 2, 6, 3).eval(), fitted(known, torch.arange(6) % 3).train()):
        assert torch.equal(head(known), head.linear(known[:, :2]))


@pytest.mark.parametrize("loudness", [0, 1e3, 1e6])
def test_a_still_or_wild_walk_gets_a_modest_answer_and_a_finite_slope(loudness):
    new = embeddings(3, loudness).requires_grad_()
    logits = fitted(embeddings(9), torch.arange(9) % 3)(new)
    assert logits.abs().max() < 20
    assert torch.autograd.grad(logits.sum(), new)[0].isfinite().all()


@pytest.mark.parametrize("walks", [1, 4])
def test_walks_that_do_not_move_give_the_classes_shares(walks):
    known = embeddings(walks, 0)
    head = fitted(known, torch.ones(walks, dtype=torch.long))
    regressed = 2 * head(known) - head.linear(known[:, :2])
    torch.testing.assert_close(regressed, torch.tensor([[0, 5.0, 0]] * walks))
