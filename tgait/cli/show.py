"""Draw a recording as an animation, or as a strip with one gait cycle to a row."""

import argparse
from pathlib import Path

from tgait.cli.common import add_read_options, numbered
from tgait.cli.cycles import read_walk
from tgait.files import atomically

_STRIP_SUFFIXES = (".png", ".svg", ".pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("file", metavar="FILE", help="a recording")
    parser.add_argument("--strip", action="store_true", help="draw a strip, not an animation")
    parser.add_argument(
        "--out",
        type=Path,
        help="a .gif for the animation, or a .png, .svg or .pdf for the strip "
        "(default: a new file here, named after the recording)",
    )
    parser.add_argument("--start", type=float, default=0.0, help="the second to start from")
    add_read_options(parser)


def run(args: argparse.Namespace) -> None:
    """Run the command."""
    out = args.out or _free_path(Path(args.file).absolute().stem, ".png" if args.strip else ".gif")
    suffixes = _STRIP_SUFFIXES if args.strip else (".gif", *_STRIP_SUFFIXES)
    if out.suffix.lower() not in suffixes:
        raise ValueError(f"{out}: the picture's name must end in {', '.join(suffixes)}")
    from tgait.plotting import plot_cycles, save_animation

    walk = read_walk(args.file, args)
    if out.suffix.lower() == ".gif":
        save_animation(walk, out, args.start)
    else:
        figure = plot_cycles(walk, args.start)
        with atomically(out) as draft:
            figure.savefig(draft)
    print(out)


def _free_path(stem: str, suffix: str) -> Path:
    """Give the first of ``STEM``, ``STEM-2``, ... with this suffix that does not exist."""
    return next(path for name in numbered(stem) if not (path := Path(name + suffix)).exists())
