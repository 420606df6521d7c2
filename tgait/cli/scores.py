"""Printing a model's scores."""

from collections.abc import Mapping
from typing import Any


def print_scores(scores: Mapping[str, Any], published: Mapping[str, Any] | None = None) -> None:
    """Print held-out scores with what they mean, and a paper's figures where there are any."""
    from tgait.evaluation.tables import SCORE_NAMES

    if scores["scored_on"] is None:
        print(f"not scored ({scores['note']})")
    else:
        print(f"{scores['scored_on']}: {_figures(scores, SCORE_NAMES)} ({scores['note']})")
    if recall := scores.get("recall"):
        print("recall:", _figures(recall, {name: name for name in recall}))
    probes = scores.get("probes", {})
    if any("views" in row for row in probes.values()):
        _print_views(probes)
    elif len(probes) > 1:
        for name, row in probes.items():
            print(f"{name}: {_figures(row, SCORE_NAMES)}")
    for leak in scores.get("leaks", ()):
        print("leak:", leak)
    if published and published["scores"]:
        names = {key: SCORE_NAMES.get(key, key) for key in published["scores"]}
        print(f"published: {_figures(published['scores'], names)} ({published['source']})")
        for deviation in published["deviations"]:
            print("deviation:", deviation)


def _figures(scores: Mapping[str, Any], names: Mapping[str, str]) -> str:
    found = {name: scores.get(key) for key, name in names.items()}
    return ", ".join(f"{name} {value:.1f}%" for name, value in found.items() if value is not None)


def _print_views(probes: Mapping[str, Any]) -> None:
    views = sorted({view for row in probes.values() for view in row["views"]})
    print("rank-1 by probe view, identical views left out")
    print(" " * 5, *(f"{view:>5}" for view in [*views, "mean"]))
    for name, row in probes.items():
        cells = [*(row["views"].get(view) for view in views), row["rank1"]]
        print(f"{name:<5}", *("    -" if cell is None else f"{cell:5.1f}" for cell in cells))
