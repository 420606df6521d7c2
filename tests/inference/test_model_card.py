import pandas as pd
import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

from tgait.evaluation import Split, classification_scores, find_leaks
from tgait.inference import Recognizer, save
from tgait.inference.model_card import model_card
from tgait.models import STGCN


def recognizer(classes, **fields):
    return Recognizer(STGCN(len(classes), "egait16", widths=[4]), classes, **fields)


def test_a_saved_model_has_a_card_with_its_data_scores_and_limits(tmp_path):
    classes, chances = ["calm", "brisk"], [[1, 0], [1, 0], [1, 0], [0, 1]]
    scores = {"scored_on": "test", "note": "split by subject", "leaks": []}
    scores |= classification_scores(chances, [0, 0, 1, 1], classes)
    save(recognizer(classes, scores=scores, recipe={"data": {"name": "EGait"}}), tmp_path / "model")
    card = ModelCard((tmp_path / "model" / "README.md").read_text("utf-8"))
    assert card.data.library_name == "tgait"
    for fact in ("`EGait`", "3D poses of 16 joints", "| accuracy | 75.0 |", "4 walks", "## Limits"):
        assert fact in card.text
    assert "`brisk`, recall 50.0%" in card.text
    assert "split by subject" in card.text


def test_a_model_without_scores_claims_none():
    card = model_card(recognizer(["a", "b"]))
    assert "not scored" in card
    assert "two sides" not in card


def test_leaks_are_told_but_nobody_is_named():
    people = ["person-a", "person-b", "person-a"]
    table = pd.DataFrame({"subject": people, "source": people})
    leaks = find_leaks(table, [], Split.of([False] * 3, [False, False, True], ""))
    assert "person-a" in leaks[0]
    scores = {"scored_on": "test", "rank1": 90.0, "probes": {"all": {"walks": 7}}, "leaks": leaks}
    card = model_card(recognizer(people[:2], task="identify", scores=scores))
    assert "person-" not in card
    for fact in ("people in both training and test: 1", "in training: 2", "90.0", "7 walks"):
        assert fact in card


@pytest.mark.parametrize(
    "text",
    ["<img src=x>", "[a](b)", "a`<b>`c", "``` *x*", "`", "x\n\n# Title\n---", "a | b", "end\\"],
)
def test_users_text_stays_text(text):
    def tokens(label):
        scores = {"scored_on": "test", "note": label, "leaks": [label]}
        recipe = {"data": {"name": label}, "init": label}
        card = model_card(recognizer([label, "other"], scores=scores, recipe=recipe))
        blocks = MarkdownIt().enable("table").parse(card)
        return [token for block in blocks for token in (block, *(block.children or ()))]

    odd, plain = tokens(text), tokens("plain")
    assert [token.type for token in odd] == [token.type for token in plain]
    assert [token.content for token in odd if token.type == "code_inline"].count(
        " ".join(text.split())
    ) == 5
