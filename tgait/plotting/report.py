"""``report.html``: one page that says how a run went, and needs no other file."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.colors import to_hex
from pandas import DataFrame
from torch import Tensor

import tgait
from tgait.datasets import GaitDataset
from tgait.evaluation.mistakes import surest_mistakes, worst_matches
from tgait.evaluation.tables import SCORE_NAMES
from tgait.files import PathLike, write_text
from tgait.inference import Recognizer
from tgait.inference.attribution import attribute
from tgait.nn import CovarianceHead
from tgait.plotting.report_figures import plot_cmc, plot_history, plot_stride
from tgait.plotting.report_html import Html, page, picture, shaded, table, tag

Scores = Mapping[str, Any]

_MOST_CLASSES = 20
_MOST_JOINTS = 35


def write_report(
    path: PathLike,
    recognizer: Recognizer,
    details: Mapping[str, Any],
    scored: GaitDataset,
    rows: DataFrame,
    outputs: Tensor | None,
) -> None:
    """Write a run's page.

    Args:
        path: The file.
        recognizer: The trained model, with its ``scores`` and ``recipe``.
        details: The run's ``history`` and, if it had folds, ``fold_histories``.
        scored: The prepared walks that the scores come from; without scores, any.
        rows: The table that they were scored by.
        outputs: Their held-out probabilities or embeddings; ``None`` without scores.
    """
    scores, identifies = recognizer.scores, recognizer.task == "identify"
    size = sum(parameter.numel() for parameter in recognizer.model.parameters())
    about = f"{size:,} parameters, {len(recognizer.classes)} "
    about += f"{'people' if identifies else 'classes'} in training; tgait {tgait.__version__}"
    body = [tag("small", about), *_scores(scores), *_published(recognizer.recipe.get("published"))]

    headline = "rank1" if identifies else "accuracy"
    folds = details.get("fold_histories", ())
    curves = plot_history(details["history"], folds, headline, SCORE_NAMES[headline])
    body += [tag("h2", "Training"), picture(curves, "Loss and scores by epoch")]
    if folds:
        body.append(tag("small", "Thin lines are the folds; thick ones the saved model."))
    if isinstance(recognizer.model.head, CovarianceHead):
        body.append(tag("p", "The curves lack the covariance head, which is fitted afterwards."))
    if "whitening_matrix" in recognizer.statistics:
        body.append(tag("p", "The curves lack the whitening, which is fitted afterwards."))
    if recognizer.recipe.get("blends"):
        body.append(tag("p", "The training curves count blended people as further classes."))
    if outputs is not None:
        body += _matching(scores) if identifies else _confusion(scores, recognizer.classes)
        walks = list((_wrong_matches if identifies else _wrong_classes)(scored, rows, outputs))
        body.append(tag("h2", "Worst mistakes on held-out walks"))
        body.append(tag("div", *walks, class_="walks") if walks else tag("p", "None found."))
    body += _attribution(recognizer, scored)

    title = f"{Path(path).absolute().parent.name}: {type(recognizer.model).__name__}"
    write_text(path, page(title, body))


def _scores(scores: Scores) -> Iterator[Html]:
    yield tag("h2", f"Scores: {scores['scored_on']}" if scores["scored_on"] else "Not scored")
    yield _figures({name: scores[key] for key, name in SCORE_NAMES.items() if key in scores})
    yield tag("p", f"{scores['note'][:1].upper()}{scores['note'][1:]}.")
    for leak in scores["leaks"]:
        yield tag("p", f"Leak: {leak}.", class_="leak")
    if scores["scored_on"] and not scores["leaks"]:
        yield tag("p", "No named subject, recording, duplicate or run of frames is on both sides.")


def _published(published: Scores | None) -> Iterator[Html]:
    if published and published["scores"]:
        yield tag("h2", f"Published: {published['source']}")
        yield _figures({SCORE_NAMES.get(key, key): x for key, x in published["scores"].items()})
        if published["deviations"]:
            yield tag("h3", "Where this run departs from the paper")
            yield tag("ul", *(tag("li", deviation) for deviation in published["deviations"]))


def _figures(percentages: Mapping[str, float]) -> Html:
    tiles = (
        tag("div", tag("b", f"{x:.1f}%"), tag("small", name)) for name, x in percentages.items()
    )
    return tag("div", *tiles, class_="scores")


def _confusion(scores: Scores, classes: list[str]) -> Iterator[Html]:
    yield tag("h2", "Confusion")
    counts = np.array(scores["confusion"])
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    if len(classes) <= _MOST_CLASSES:
        rows = (
            [name, *map(shaded, counts[row], shares[row]), _percent(scores["recall"][name])]
            for row, name in enumerate(classes)
        )
        yield table(["true ↓ answered →", *classes, "recall, %"], rows)
        return
    np.fill_diagonal(counts, 0)
    commonest = np.argsort(-counts, axis=None, kind="stable")[:_MOST_CLASSES]
    pairs = (
        [classes[true], classes[given], shaded(counts[true, given], shares[true, given])]
        for true, given in zip(*np.unravel_index(commonest, counts.shape), strict=True)
        if counts[true, given]
    )
    yield tag("p", f"The commonest confusions of {len(classes)} classes; metrics.json has all.")
    yield table(["true", "answered", "walks"], pairs)


def _matching(scores: Scores) -> Iterator[Html]:
    probes = scores["probes"]
    yield tag("h2", "Matching")
    yield picture(plot_cmc([one["cmc"] for one in probes.values()]), "Cumulative match curves")
    keys = [key for key in SCORE_NAMES if key in scores]
    rows = (
        [
            tag("span", tag("span", "● ", style=f"color:{to_hex(f'C{number}')}"), name),
            *(_percent(one[key]) for key in keys),
            one["walks"],
        ]
        for number, (name, one) in enumerate(probes.items())
    )
    yield table(["probes", *(SCORE_NAMES[key] for key in keys), "walks"], rows)
    if views := list(dict.fromkeys(v for one in probes.values() for v in one.get("views", ()))):
        yield tag("h3", "Rank-1 by probe view, identical views left out")
        cells = {
            name: [*map(one["views"].get, views), one["rank1"]] for name, one in probes.items()
        }
        rows = (
            [name, *(shaded(_percent(x), (x or 0) / 100) for x in row)]
            for name, row in cells.items()
        )
        yield table(["probes", *views, "mean"], rows)


def _wrong_classes(scored: GaitDataset, rows: DataFrame, probabilities: Tensor) -> Iterator[Html]:
    names = rows["label"].tolist()
    labels = torch.from_numpy(np.searchsorted(scored.classes, names))
    for walk, answer, chance in surest_mistakes(probabilities, labels, 6):
        yield _drawn(scored, walk, f"{names[walk]}, called {scored.classes[answer]} ({chance:.0%})")


def _wrong_matches(scored: GaitDataset, rows: DataFrame, embeddings: Tensor) -> Iterator[Html]:
    people = rows["label"].tolist()
    for probe, match, ratio in worst_matches(scored.protocol, embeddings, rows, 3):
        yield _drawn(
            scored, probe, f"{people[probe]}, whose own walks were {ratio:.2f} times as far"
        )
        yield _drawn(scored, match, f"as this one of {people[match]}")


def _drawn(scored: GaitDataset, row: int, caption: str) -> Html:
    walk = scored[[row]].raw
    source = tag("small", walk.table["source"][0])
    return tag("figure", picture(plot_stride(walk[0]), caption), tag("figcaption", caption, source))


def _attribution(recognizer: Recognizer, walks: GaitDataset) -> Iterator[Html]:
    order = np.random.default_rng(0).permutation(len(walks)).tolist()
    shares = attribute(recognizer, (walks[row] for row in order))
    if not shares:
        return
    yield tag("h2", "What drove the answers")
    start = "the left heel strike" if "walking" in walks[0] else "the cycle's start"
    yield tag(
        "p",
        "How far each part moves the saved model's answers by differing from the average walk, in "
        "percent of the total: gradient times difference, on a sample of the walks.",
        f" Columns are percent of the gait cycle from {start}." if "phase" in walks[0] else "",
    )
    for key, cells in shares.items():
        if key == "pose":
            yield _heat("joint", list(walks[0].skeleton.joints), 100 * cells.numpy())
        else:
            strips = [f"{number + 1} of {len(cells)}" for number in range(len(cells))]
            yield _heat("strip, from the top", strips, 100 * cells.numpy())


def _heat(kind: str, names: list[str], cells: np.ndarray) -> Html:
    """Make a table of parts by phases, with the totals; of many parts, those that count most."""
    parts, phases = cells.sum(1), cells.sum(0)
    shown = np.sort(np.argsort(-parts)[:_MOST_JOINTS])

    def shades(values: np.ndarray, most: float) -> list[Html]:
        return [shaded(f"{value:.1f}", value / most) for value in values]

    totals = shades(parts, parts.max())
    if len(phases) == 1:
        return table([kind, "all"], ([names[part], totals[part]] for part in shown))
    rows = [[names[part], *shades(cells[part], cells.max()), " ", totals[part]] for part in shown]
    starts = [round(100 * number / len(phases)) for number in range(len(phases))]
    return table([kind, *starts, "", "all"], [*rows, ["all", *shades(phases, phases.max())]])


def _percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"
