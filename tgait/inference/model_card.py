"""The ``README.md`` of a saved model: what it was trained on, what it scored, and its limits."""

import re
from collections.abc import Iterable, Iterator

import tgait
from tgait.evaluation.leaks import without_example
from tgait.evaluation.tables import SCORE_NAMES
from tgait.inference.recognizer import Recognizer

_USE = {
    "classify": 'probabilities = recognizer.predict(["walk.bvh"])  # in the order of .classes',
    "identify": 'embeddings = recognizer.embed(["walk.bvh"])  # compare them with .distance',
}
_LIMITS = {
    "classify": [
        "It repeats its training labels. Those for emotion are acted or perceived, and say nothing "
        "certain about what a person feels.",
        "It always picks among its own classes. `recognizer.unfamiliar` flags walks that are "
        "unlike the training walks.",
    ],
    "identify": [
        "Gait is biometric data. Enrol and identify people only with their consent.",
        "A match is not proof. Clothes, shoes, load, injury and a larger gallery all add errors.",
        "`config.json` lists the training people's labels, and the weights were fitted to them.",
    ],
}
_COMMON_LIMITS = [
    "The scores hold for walks like those scored. Expect less with another rig, camera or "
    "population, and measure it with `tgait test`.",
    "The training data's licence may restrict the use of these weights.",
]


def model_card(recognizer: Recognizer) -> str:
    """Write the card, with Hugging Face's front matter. It names no person and no file."""
    name, task = type(recognizer.model).__name__, recognizer.task
    purpose = "tells people apart by their gait" if task == "identify" else "classifies walks"
    tag = "gait-recognition" if task == "identify" else "gait-classification"
    blocks = [
        f"---\nlibrary_name: tgait\ntags:\n- gait\n- {tag}\n---",
        f"# {name}",
        f"This model {purpose}. It was saved by tgait {tgait.__version__}.",
        "```python\nimport tgait\n\n"
        f'recognizer = tgait.load("owner/name")  # or its folder\n{_USE[task]}\n```',
        "## Data",
        _bullets(_data(recognizer)),
        "## Scores",
        *_scores(recognizer),
        "## Limits",
        _bullets(_LIMITS[task] + _COMMON_LIMITS),
    ]
    return "\n\n".join(blocks) + "\n"


def _data(recognizer: Recognizer) -> Iterator[str]:
    dataset, model = recognizer.recipe.get("data", {}).get("name"), recognizer.model
    known = {None: "not recorded", "WalkFolder": "its author's own recordings"}
    yield f"Training data: {known.get(dataset) or _literal(dataset)}"
    if parent := recognizer.recipe.get("init"):
        yield f"Fine-tuned from: {_literal(parent)}"
    if "pose" in model.inputs and (skeleton := recognizer.skeleton):
        yield f"Reads {model.dims}D poses of {len(skeleton)} joints, on {_literal(skeleton.name)}"
    if "silhouette" in model.inputs:
        yield "Reads silhouettes"
    if recognizer.task == "identify":
        yield f"People in training: {len(recognizer.classes)}"
        return
    recall = recognizer.scores.get("recall", {})
    for label in recognizer.classes:
        found = "" if recall.get(label) is None else f", recall {recall[label]:.1f}%"
        yield f"Class {_literal(label)}{found}"


def _scores(recognizer: Recognizer) -> Iterator[str]:
    scores = recognizer.scores
    if not scores.get("scored_on"):
        yield "It was not scored on held-out walks."
    else:
        walks = sum(part.get("walks", 0) for part in scores.get("probes", {"": scores}).values())
        yield f"Scored on: {_literal(scores['scored_on'])}, {walks} walks."
        rows = [
            f"| {name} | {scores[key]:.1f} |" for key, name in SCORE_NAMES.items() if key in scores
        ]
        yield "\n".join(["| Score | Percent |", "|---|---|", *rows])
    if note := scores.get("note"):
        yield f"Note: {_literal(note)}"
    if leaks := scores.get("leaks"):
        yield "The split leaks, so the scores may be too high:"
        yield _bullets(_literal(without_example(leak)) for leak in leaks)
    elif leaks is not None and scores.get("scored_on"):
        yield "No listed person or recording, and no frame, was found on two sides of the split."


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _literal(text: object) -> str:
    """Put a user's text in a code span, where Markdown reads no tag, link or heading."""
    line = " ".join(str(text).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line or not line else f"`{line}`"
