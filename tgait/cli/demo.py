"""Train both models on synthetic walks, to see tgait work without any data."""

import argparse
from pathlib import Path

from tgait.cli.common import free_run_folder
from tgait.cli.scores import print_scores

_EMOTION = {
    "data": {"name": "SyntheticWalks", "people": 40, "walks_each": 4},
    "validation": {"folds": 0, "share": 0.2},
    "trainer.max_epochs": 6,
}
_IDENTITY = {
    "data": {
        "name": "SyntheticWalks",
        "label": "person",
        "people": 30,
        "walks_each": 4,
        "seconds": 2.5,
        "silhouettes": True,
    },
    "validation.share": 0.3,
    "batches.per_epoch": 20,
    "trainer.max_epochs": 8,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("--out", type=Path, help="where to write; by default a new folder in runs/")


def run(args: argparse.Namespace) -> None:
    """Run the command."""
    from tgait.datasets import SyntheticWalks
    from tgait.files import atomically
    from tgait.plotting import plot_cycles
    from tgait.recipes import load_recipe
    from tgait.training import fit

    out = args.out or free_run_folder("demo")
    print("These walks are synthetic: the scores show that tgait works, and say nothing of people.")
    print("\nEmotion: GaitCycFormer learns four walking styles.", flush=True)
    print_scores(fit(load_recipe("emotion", _EMOTION), out).scores)
    print("\nIdentity: Att-CFEN learns to tell apart people it has never seen.", flush=True)
    print_scores(fit(load_recipe("identity", _IDENTITY), out / "identity").scores)

    walk = SyntheticWalks(people=1, walks_each=1, seconds=4.5)[0]
    with atomically(out / "cycles.png") as draft:
        plot_cycles(walk).savefig(draft)
    print(f"\nA synthetic walk and its cycles: {out / 'cycles.png'}")
    print(f"Reports: {out / 'report.html'} and {out / 'identity' / 'report.html'}")
    print("Next, on real walks: tgait fit --config bandai-namco")
