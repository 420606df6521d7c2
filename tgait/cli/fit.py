"""Train a model from a recipe."""

import argparse
import time
from pathlib import Path

from tgait.cli.common import free_run_folder
from tgait.cli.scores import print_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    # Listed from the folder, since importing tgait.recipes would double the wait for --help.
    shipped = sorted(path.stem for path in Path(__file__).parents[1].glob("recipes/*.yaml"))
    recipes = f"a YAML file, or one of {', '.join(shipped)}"
    parser.add_argument("--config", required=True, metavar="RECIPE", help=recipes)
    parser.add_argument("--out", type=Path, help="the run's folder; by default a new one in runs/")
    parser.epilog = (
        "Any value of the recipe can be set too, such as --data.root DIR or "
        "--trainer.max_epochs 5. The same command resumes a run that was stopped."
    )
    parser.set_defaults(overrides=[])


def run(args: argparse.Namespace) -> None:
    """Run the command."""
    from pytorch_lightning.utilities import rank_zero_only

    from tgait.recipes import load_recipe, parse_overrides
    from tgait.training import fit

    recipe = load_recipe(args.config, parse_overrides(args.overrides))
    out = args.out or free_run_folder(Path(args.config).stem)
    start = time.perf_counter()
    recognizer = fit(recipe, out)
    if rank_zero_only.rank == 0:  # type: ignore[attr-defined]
        print_scores(recognizer.scores, recognizer.recipe["published"])
        print(f"saved {out / 'model'} after {time.perf_counter() - start:.0f} s")
        print(f"report: {out / 'report.html'}")
