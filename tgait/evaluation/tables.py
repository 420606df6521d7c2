"""The table of an evaluation: as plain cells, as flat rows and as LaTeX."""

from collections.abc import Mapping, Sequence
from typing import Any

from tgait.files import as_table

Results = Mapping[str, Any]

SCORE_NAMES = {
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "calibration_error": "calibration error",
    "rank1": "rank-1",
    "rank5": "rank-5",
    "map": "mAP",
    "eer": "EER",
}

_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # After a row's end, a bracket or a star would be read as an argument.
    | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " "}
)


def text_table(results: Results) -> list[list[str]]:
    """Give the header and a line for each row, for people to read."""
    headline, lines = results["headline"], []
    for row in results["rows"]:
        line = {"model": row["name"] + ("" if row["ours"] else " (not ours)")}
        for key, name in SCORE_NAMES.items():
            if key in row:
                line[name] = f"{row[key]:.1f}{_range(row['intervals'].get(key))}"
        if len(row.get("probes", ())) > 1:
            line |= {f"rank-1 {name}": f"{one['rank1']:.1f}" for name, one in row["probes"].items()}
        if test := row["difference"].get(headline):
            line["difference"] = f"{test['value']:+.1f}{_range(test['interval'])}"
            line["p"] = f"{test['p']:.3f}" if test["p"] >= 0.001 else "<0.001"
        if headline in row["published"]["scores"]:
            line["published"] = f"{row['published']['scores'][headline]:.1f}"
        lines.append(line)
    header = sorted(as_table(lines)[0], key=lambda name: name == "published")
    return [header, *([line.get(name, "-") for name in header] for line in lines)]


def notes(results: Results) -> list[str]:
    """Give what a reader of the table has to know, a sentence each."""
    rows = results["rows"]
    sources = dict.fromkeys(
        row["published"]["source"] for row in rows if row["published"]["scores"]
    )
    return [
        f"Percent, by {results['scored_on']} ({results['note']}), averaged over "
        f"{len(results['seeds'])} seed{'s' * (len(results['seeds']) > 1)}.",
        f"In brackets, 95% intervals from resampling {results['groups']} groups of walks.",
        f"The difference is in {SCORE_NAMES[results['headline']]}, from {rows[0]['name']}; "
        "p is from swapping the two models' answers group by group.",
        *(f"Published: {source}, with the paper's own split." for source in sources),
        *(f"Leak: {leak}." for leak in results["leaks"]),
    ]


def as_latex(results: Results) -> str:
    """Give a ``table`` environment; it needs the ``booktabs`` package."""
    header, *rows = (
        " & ".join(cell.translate(_LATEX) for cell in line) + r" \\" for line in text_table(results)
    )
    lines = [
        r"\begin{table}",
        r"\centering",
        r"\caption{" + " ".join(notes(results)).translate(_LATEX) + "}",
        r"\begin{tabular}{l" + "r" * header.count(" & ") + "}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def flat_rows(results: Results) -> list[dict[str, Any]]:
    """Give each row's numbers at full precision, one to a column."""
    flat = []
    for row in results["rows"]:
        line = {"model": row["name"], "ours": row["ours"]}
        for key in (key for key in SCORE_NAMES if key in row):
            line |= {key: row[key], f"{key}_sd": row["sd"][key]}
            line |= _ends(key, row["intervals"].get(key))
        line |= {f"recall.{name}": recall for name, recall in row.get("recall", {}).items()}
        line |= {f"rank1.{name}": one["rank1"] for name, one in row.get("probes", {}).items()}
        for key, test in row["difference"].items():
            line |= {f"{key}_difference": test["value"], f"{key}_p": test["p"]}
            line |= _ends(f"{key}_difference", test["interval"])
        line |= {f"published.{key}": x for key, x in row["published"]["scores"].items()}
        flat.append(line | {"split": results["note"], "leaks": "; ".join(results["leaks"])})
    return flat


def _range(interval: Sequence[float] | None) -> str:
    return f" [{interval[0]:.1f}, {interval[1]:.1f}]" if interval else ""


def _ends(name: str, interval: Sequence[float] | None) -> dict[str, float]:
    return {f"{name}_low": interval[0], f"{name}_high": interval[1]} if interval else {}
