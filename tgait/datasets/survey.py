"""What a folder of recordings holds, and what would spoil training on it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from tgait.data import SKELETONS, GaitData
from tgait.datasets.clips import ClipReader, list_clips
from tgait.datasets.uniformity import INPUTS
from tgait.evaluation import find_overlaps
from tgait.files import PathLike
from tgait.io import find_recordings
from tgait.transforms.silhouette import ALL_BLANK, BLANK

_SHUFFLES = 499


@dataclass
class Survey:
    """What :func:`check_folder` found. Counts are of the walks that could be read.

    Attributes:
        walks: How many there are.
        classes: The count for each label; empty without a table of labels.
        people: The count for each subject.
        kinds: The count for 2D poses, 3D poses, silhouettes and their combinations.
        rigs: The count for each set of joints.
        frame_rates: The count for each rate.
        frames: The ``shortest``, ``median`` and ``longest`` length.
        seconds: Likewise.
        unreadable: Why each file or clip cannot be had.
        unlabelled: The recordings that the table does not list.
        duplicates: Pairs of walks with the same frames.
        overlaps: Pairs of walks with some of the same frames.
        problems: What else would stop training.
        warnings: What would make its scores misleading.
    """

    walks: int = 0
    classes: dict[str, int] = field(default_factory=dict)
    people: dict[str, int] = field(default_factory=dict)
    kinds: dict[str, int] = field(default_factory=dict)
    rigs: dict[str, int] = field(default_factory=dict)
    frame_rates: dict[str, int] = field(default_factory=dict)
    frames: dict[str, float] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    unlabelled: list[str] = field(default_factory=list)
    duplicates: list[tuple[str, str]] = field(default_factory=list)
    overlaps: list[tuple[str, str]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def check_folder(
    root: PathLike, columns: Mapping[str, str] | None = None, **options: Any
) -> Survey:
    """Read every recording in a folder once, going on past bad ones, and say what is there.

    Args:
        root: The folder, with or without a table of labels.
        columns: As for :class:`WalkFolder`.
        options: For :func:`tgait.read`.
    """
    root, survey = Path(root).expanduser(), Survey()
    if not root.is_dir():
        raise ValueError(f"{root}: there is no such folder")
    records, read = _records(root, columns, survey), ClipReader(options)
    rows: list[dict[str, Any]] = []
    rig_names: dict[tuple[str, ...], str] = {}

    def walks() -> Iterator[GaitData]:
        for record in records:
            try:
                _require_somebody(walk := read(record))
            except ValueError as error:
                survey.unreadable[record["source"]] = str(error).removeprefix(
                    f"{record['files'][0]}: "
                )
            else:
                rows.append(record | _traits(walk, record["source"], rig_names))
                yield walk

    for pair in find_overlaps(walks()):
        first, second = rows[pair.first], rows[pair.second]
        sources = first["source"], second["source"]
        (survey.duplicates if pair.duplicate else survey.overlaps).append(sources)
        if pair.duplicate and first.get("label") != second.get("label"):
            survey.warnings.append(f"{' and '.join(sources)} are one walk with different labels")

    def column(name: str) -> list[Any]:
        return [row[name] for row in rows if row.get(name) is not None]

    survey.walks = len(rows)
    survey.classes, survey.people, survey.kinds, survey.rigs, survey.frame_rates = (
        dict(Counter(column(name)).most_common())
        for name in ("label", "subject", "kind", "rig", "frame rate")
    )
    survey.frames, survey.seconds = _spread(column("frames")), _spread(column("seconds"))
    survey.problems += _mixed_kinds(rows)
    if survey.classes:
        survey.warnings += [*_giveaways(rows), *_thin_classes(rows, survey)]
    return survey


def _records(root: Path, columns: Mapping[str, str] | None, survey: Survey) -> list[dict[str, Any]]:
    """List the labelled clips or, if there is no sound table, the recordings."""
    if not any(root.glob("[lL][aA][bB][eE][lL][sS].*")):
        survey.warnings.append(
            "there is no labels.csv, with the columns file and label, to train on"
        )
    else:
        try:
            records, survey.unreadable = list_clips(root, columns)
        except ValueError as error:
            survey.problems.append(str(error))
        else:
            listed = {record["files"][0] for record in records}
            # Finding no recording at all adds nothing to what is said of each listed file.
            with suppress(ValueError):
                others = set(find_recordings(root)) - listed
                survey.unlabelled = sorted(path.relative_to(root).as_posix() for path in others)
            return records
    return [
        {"source": path.relative_to(root).as_posix(), "files": [path]}
        for path in find_recordings(root)
    ]


def _require_somebody(walk: GaitData) -> None:
    if walk.pose is not None and not walk.pose.isfinite().any():
        raise walk.error("no joint is seen in any frame")
    if walk.silhouette is not None and walk.silhouette.numpy().sum((1, 2)).max() <= BLANK:
        raise walk.error(ALL_BLANK)


def _traits(walk: GaitData, source: str, rig_names: dict[tuple[str, ...], str]) -> dict[str, Any]:
    kinds = {"pose": walk.pose is not None and f"{walk.pose.shape[2]}D poses"}
    traits = {
        "kind": " and ".join(kinds.get(key) or f"{key}s" for key in INPUTS if key in walk),
        "frames": walk.num_frames,
        "seconds": walk.fps and walk.num_frames / walk.fps,
        "frame rate": f"{round(walk.fps, 2):g}" if walk.fps else "not stated",
    }
    if (rig := walk.skeleton) is not None:
        named = rig.name in SKELETONS
        name = rig.name if named else f"{len(rig)} joints, as in {source}"
        traits["rig"] = rig_names.setdefault(rig.joints, name)
    return traits


def _spread(values: list[float]) -> dict[str, float]:
    if not values:
        return {}
    return {"shortest": min(values), "median": median(values), "longest": max(values)}


def _mixed_kinds(rows: list[dict[str, Any]]) -> list[str]:
    examples = {row["kind"]: row["source"] for row in rows}
    parts = [set(kind.split(" and ")) for kind in examples]
    if not parts or set.intersection(*parts):
        return []
    mixed = ", ".join(f"{source} has {kind}" for kind, source in examples.items())
    return [f"one model cannot read all the walks: {mixed}"]


def _giveaways(rows: list[dict[str, Any]]) -> Iterator[str]:
    """Name the traits from which the label can be guessed better than shuffled labels can."""
    labels = np.unique([row["label"] for row in rows], return_inverse=True)[1]
    commonest, rng = np.bincount(labels).max() / len(rows), np.random.default_rng(0)
    for trait in ("rig", "frame rate"):
        values = np.unique([row.get(trait, "") for row in rows], return_inverse=True)[1]
        right = _guessed(values, labels)
        if right < commonest + 0.1:
            continue
        by_luck = np.mean(
            [_guessed(values, rng.permutation(labels)) >= right for _ in range(_SHUFFLES)]
        )
        # A handful of walks can never beat luck, yet a perfect match is worth knowing of.
        if by_luck < 0.05 or (right == 1 and np.bincount(values).min() > 1):
            yield (
                f"the {trait} gives the label away: it alone gets {right:.0%} right, and the "
                f"commonest class {commonest:.0%}"
            )


def _guessed(values: np.ndarray, labels: np.ndarray) -> float:
    counts = np.zeros((values.max() + 1, labels.max() + 1))
    np.add.at(counts, (values, labels), 1)
    return counts.max(1).sum() / len(labels)


def _thin_classes(rows: list[dict[str, Any]], survey: Survey) -> Iterator[str]:
    if len(survey.classes) == 1:
        yield "every walk has the same label"
    if not survey.people:
        yield "there is no subject column: unless the labels are people, a split may share people"
    # Where each label is a person of their own, that is the task and not a fault.
    by_subject = len(survey.people) > 1 and len(survey.people) != len(survey.classes)
    unit = "subject" if by_subject else "recording"
    spread = Counter(label for label, _ in {(row["label"], row[unit]) for row in rows})
    if lonely := sorted(label for label, count in spread.items() if count == 1):
        yield f"these labels come from one {unit} each, so cannot be tested: {', '.join(lonely)}"
