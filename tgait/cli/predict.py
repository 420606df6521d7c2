"""Give the class of each recording."""

import argparse
from typing import Any

from tgait.cli.common import (
    add_output_options,
    add_read_options,
    for_each_file,
    kernels_for,
    print_rows,
    read_options,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("model", help="the saved model's folder")
    parser.add_argument("files", nargs="+", metavar="FILE", help="recordings, or folders of them")
    add_read_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    """Run the command; a file that cannot be read is reported, and the others still get answers."""
    import tgait
    from tgait.inference import describe
    from tgait.inference.recognizer import note_short_walks
    from tgait.io import find_recordings

    recognizer, options = tgait.load(args.model), read_options(args)
    if recognizer.task == "identify":
        raise ValueError(f"{args.model}: this model tells people apart: use enroll and identify")
    paths = find_recordings(args.files)
    with kernels_for(paths):
        found = for_each_file(
            paths, lambda path: describe(recognizer, recognizer.read(path, **options))
        )
    answers = [{"file": str(path)} | answer for path, answer in found.items()]
    note_short_walks(sum(answer["strides"] == 0 for answer in answers), len(answers))
    print_rows(answers if args.json else [row for one in answers for row in _rows(one, args)], args)
    return int(len(answers) < len(paths))


def _rows(answer: dict[str, Any], args: argparse.Namespace) -> list[dict[str, Any]]:
    """Give a table's row for the whole recording, and one for each stretch of its timeline."""
    rows = []
    for part in (answer, *answer.pop("timeline")):
        row = {"file": answer["file"]} | part
        if args.csv:
            row["probabilities"] = row["probabilities"] or {}
        else:
            del row["unfamiliar"]
            row["label"] = row["label"] or "no walking"
            row["probability"] = (row.pop("probabilities") or {}).get(row["label"])
        rows.append(row)
    return rows
