"""Write a walk for each person and walking bout in each video."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tgait.cli.common import add_output_options, numbered, print_error, print_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("videos", nargs="+", metavar="VIDEO", help="videos, or folders of them")
    parser.add_argument(
        "--out", type=Path, default=Path("walks"), help="the folder to write to (default: walks)"
    )
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    """Run the command; a video without walks is reported, and the others are still extracted."""
    from tgait.io import find_recordings
    from tgait.io.formats import VIDEO_SUFFIXES

    named = {Path(video).expanduser() for video in args.videos}
    found = find_recordings(args.videos)
    videos = [path for path in found if path in named or path.suffix.lower() in VIDEO_SUFFIXES]
    if not videos:
        raise ValueError(f"{args.videos[0]}: there are no videos ({', '.join(VIDEO_SUFFIXES)})")
    rows, failed = [], False
    for video in videos:
        try:
            for row in _extract(video, args.out):
                rows.append(row)
        except ValueError as error:
            print_error(error)
            failed = True
    print_rows(rows, args)
    return int(failed)


def _extract(video: Path, out: Path) -> Iterator[dict[str, Any]]:
    import tgait
    from tgait.video import extract

    stem, bouts = _free_stem(out, video.stem), Counter[int]()
    for walk in extract(video):
        path = out / f"{stem}_person{walk.person}_bout{bouts[walk.person]}.npz"
        bouts[walk.person] += 1
        # Read back, the walk is then called by its own file and not by the video.
        walk.source = None
        tgait.write(walk, path)
        row = {"video": str(video), "person": walk.person, "start": walk.start}
        yield row | {"end": walk.start + walk.num_frames / walk.fps, "file": str(path)}


def _free_stem(out: Path, stem: str) -> str:
    """Give the first of ``STEM``, ``STEM-2``, ... that no walks in the folder are named after."""
    taken = {path.name.rpartition("_person")[0].casefold() for path in out.glob("*.npz")}
    return next(name for name in numbered(stem) if name.casefold() not in taken)
