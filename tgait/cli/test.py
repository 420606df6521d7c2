"""Score a saved model on walks that it was not trained on."""

import argparse

from tgait.cli.common import add_output_options, print_rows
from tgait.cli.scores import print_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("model", help="the saved model's folder")
    parser.add_argument("--data.root", dest="root", metavar="DIR", help="another labelled folder")
    add_output_options(parser)
    parser.epilog = (
        "By default, on the test walks of the model's own dataset. The dataset's other settings "
        "can follow the model, such as --data.fps 30."
    )
    parser.set_defaults(overrides=[])


def run(args: argparse.Namespace) -> None:
    """Run the command."""
    from tgait.recipes import parse_overrides
    from tgait.training import score_saved_model

    overrides = parse_overrides(args.overrides)
    if stray := [name for name in overrides if not name.startswith("data.")]:
        raise ValueError(f"--{stray[0]}: only the settings under --data apply to a saved model")
    data = {name.removeprefix("data."): value for name, value in overrides.items()}
    scores = score_saved_model(args.model, data | ({"root": args.root} if args.root else {}))
    if args.json or args.csv:
        print_rows([scores], args)
    else:
        print_scores(scores)
