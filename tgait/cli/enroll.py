"""Add a person's recordings to a gallery."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from tgait.cli.common import (
    add_output_options,
    add_read_options,
    for_each_file,
    kernels_for,
    print_rows,
    read_options,
)

if TYPE_CHECKING:
    from torch import Tensor

    from tgait.inference import Recognizer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("model", help="the saved model's folder")
    parser.add_argument("gallery", help="the gallery's file; it is made if it is not there")
    parser.add_argument("name", help="who is walking")
    parser.add_argument("files", nargs="+", metavar="FILE", help="recordings, or folders of them")
    add_read_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    """Run the command; a file that cannot be used is reported, and the others are enrolled."""
    import torch

    import tgait
    from tgait.inference import Gallery
    from tgait.io import find_recordings

    recognizer, paths = tgait.load(args.model), find_recordings(args.files)
    gallery = Gallery(args.gallery, recognizer)
    embedded = embed_files(recognizer, paths, args)
    if embedded:
        gallery.enroll_embeddings(args.name, torch.cat(list(embedded.values())))
        print_rows([{"name": args.name, "file": str(path)} for path in embedded], args)
    return int(len(embedded) < len(paths))


def embed_files(
    recognizer: "Recognizer", paths: list[Path], args: argparse.Namespace
) -> dict[Path, "Tensor"]:
    """Give the embedding, as one row, of each file that has one, and report the others."""
    options = read_options(args)
    with kernels_for(paths):
        return for_each_file(paths, lambda path: recognizer.embed(recognizer.read(path, **options)))
