"""Cross-validate recipes, or a paper's ablation, beside simple baselines."""

import argparse
import json
from pathlib import Path

from tgait.cli.common import add_output_options, free_run_folder, print_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument(
        "--config",
        required=True,
        nargs="+",
        action="extend",
        metavar="RECIPE",
        help="shipped recipes' names or YAML files; the others are compared with the first",
    )
    parser.add_argument(
        "--ablation", help="a table to vary one recipe by: gaitcycformer-table2, ..."
    )
    parser.add_argument("--seeds", type=int, default=3, help="how many (default: 3)")
    parser.add_argument("--folds", type=int, default=5, help="how many (default: 5)")
    parser.add_argument(
        "--split",
        choices=("grouped", "published", "random"),
        default="grouped",
        help="folds of people or contiguous blocks (the default), the dataset's own split, or "
        "random folds, which leak",
    )
    parser.add_argument(
        "--out", type=Path, help="the results' folder; by default a new one in runs/"
    )
    add_output_options(parser)
    parser.epilog = (
        "Any value can be set in all the recipes, such as --data.root DIR or "
        "--trainer.max_epochs 5. The same command resumes an evaluation that was stopped."
    )
    parser.set_defaults(overrides=[])


def run(args: argparse.Namespace) -> None:
    """Run the command."""
    from pytorch_lightning.utilities import rank_zero_only

    from tgait.evaluation.tables import flat_rows, notes, text_table
    from tgait.recipes import load_ablation, load_recipe, parse_overrides
    from tgait.training import evaluate

    overrides, stems = parse_overrides(args.overrides), [Path(one).stem for one in args.config]
    if not args.ablation:
        names = stems if len(set(stems)) == len(stems) else args.config
        loaded = (load_recipe(one, overrides) for one in args.config)
        recipes = dict(zip(names, loaded, strict=True))
    elif len(args.config) == 1:
        recipes = load_ablation(args.ablation, args.config[0], overrides)
    else:
        raise ValueError(f"an ablation varies one recipe, not {len(args.config)}")
    out = args.out or free_run_folder(
        "-".join([args.ablation or "evaluate", *stems]), "results.json"
    )

    results = evaluate(recipes, out, args.seeds, args.folds, args.split)
    if rank_zero_only.rank:  # type: ignore[attr-defined]
        return
    if args.json:
        print(json.dumps(results, indent=2))
    elif args.csv:
        print_rows(flat_rows(results), args)
    else:
        header, *lines = text_table(results)
        print_rows([dict(zip(header, line, strict=True)) for line in lines], args)
        print("", *notes(results), f"saved {out}", sep="\n")
