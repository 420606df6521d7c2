"""The ``tgait`` command: one module per subcommand, none of which loads torch until it runs."""

import argparse
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from tgait import __version__
from tgait.cli.common import print_error

COMMANDS = (
    *("demo", "check", "fit", "test", "evaluate", "predict", "cycles", "show"),
    *("extract", "enroll", "identify", "gallery", "export"),
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status."""
    parser = _parser()
    args, unknown = parser.parse_known_args(argv)
    if "run" not in args:
        parser.print_help()
        return 2
    if "overrides" in args:
        args.overrides = unknown
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    warnings.filterwarnings("ignore", "`torch.jit.script` is")  # PyG calls it on import.
    try:
        with _notes_on_stderr():
            for path in args.code:
                _import_file(path)
            return args.run(args) or 0
    except (ValueError, OSError) as error:
        print_error(error)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tgait", description="Read emotion and identity from the way people walk."
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument(
        "--import",
        action="append",
        default=[],
        dest="code",
        metavar="FILE",
        type=Path,
        help="first run your own Python file, which registers models, transforms or datasets",
    )
    commands = parser.add_subparsers(metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        summary = module.__doc__
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _import_file(path: Path) -> None:
    if path.suffix != ".py" or not path.is_file():
        raise ValueError(f"{path}: there is no such Python file")
    # Imported by name, so that the processes that load batches can import it too.
    sys.path.insert(0, str(path.absolute().parent))
    import_module(path.stem)


@contextmanager
def _notes_on_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("tgait"), logging.StreamHandler(sys.stderr)
    level = logger.level
    logger.addHandler(handler)
    # Under DDP, all processes would say the same.
    first = os.environ.get("RANK", os.environ.get("LOCAL_RANK", "0")) == "0"
    logger.setLevel(logging.INFO if first else logging.ERROR)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
