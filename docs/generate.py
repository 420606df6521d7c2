"""A Sphinx extension for the parts of the manual that are made from the code.

It writes the API reference, the command reference and a page for each dataset card into
``docs/reference``, which git ignores.
"""

import argparse
import inspect
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.pycode import ModuleAnalyzer
from sphinx_gallery.scrapers import figure_rst

import tgait
from tgait.cli import COMMANDS

DOCS = Path(__file__).parent
_RUNS = tempfile.TemporaryDirectory(prefix="tgait-examples-")


def setup(app: Sphinx) -> dict[str, bool]:
    """Have the pages written before Sphinx looks for its sources."""
    app.connect("builder-inited", _write_pages)
    app.connect("autodoc-process-docstring", _drop_field_numbers)
    return {"parallel_read_safe": True}


def example_arguments(settings: dict[str, Any], script: dict[str, Any]) -> list[str]:
    """Keep the training examples' runs out of the checkout."""
    name = Path(script["src_file"]).stem
    return ["--out", str(Path(_RUNS.name, name))] if name.startswith("train_") else []


def saved_pictures(block: Any, script: dict[str, Any], settings: dict[str, Any]) -> str:
    """Move the pictures that an example saved beside itself into its page."""
    shown = []
    for picture in sorted(Path(script["src_file"]).parent.glob("*.png")):
        if f'"{picture.name}"' in block.content:
            shown.append(str(picture.replace(next(script["image_path_iterator"]))))
    return figure_rst(shown, settings["src_dir"])


def _drop_field_numbers(app: Sphinx, kind: str, name: str, *rest: Any) -> None:
    """Remove the docstring that Python gives each field of a named tuple."""
    lines = rest[-1]
    if lines and lines[0].startswith("Alias for field number"):
        lines.clear()


def _write_pages(app: Sphinx) -> None:
    pages = {"commands.md": _commands(), "changelog.md": ["```{include} ../../CHANGELOG.md\n```"]}
    for source in Path(tgait.__file__).parent.glob("*/__init__.py"):
        if hasattr(package := import_module(f"tgait.{source.parent.name}"), "__all__"):
            pages[f"api/{package.__name__}.rst"] = _api(package)
    pages["api/tgait.rst"] = _api(tgait)
    for card in (DOCS.parent / "datasets").glob("*.md"):
        pages[f"cards/{card.name}"] = _card(card)

    folder = DOCS / "reference"
    for path in folder.rglob("*.*"):
        if path.relative_to(folder).as_posix() not in pages:
            path.unlink()
    for name, lines in pages.items():
        path, text = folder / name, "\n".join(lines) + "\n"
        # Sphinx reads a page again whenever its time changes.
        if not path.exists() or path.read_text("utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")


def _commands() -> Iterator[str]:
    modules = {name: import_module(f"tgait.cli.{name}") for name in COMMANDS}
    yield "# Commands\n"
    yield "`python -m tgait` is the same as `tgait`. Results go to standard output and notes to"
    yield "standard error. Bad input gets one line there, and an exit status other than 0.\n"
    yield "Commands that take several recordings also take folders, and expand wildcards."
    yield "`tgait --import FILE COMMAND` first runs a file that registers your own classes.\n"
    yield "| Command | Purpose |\n|---|---|"
    yield from (f"| [{name}](#tgait-{name}) | {one.__doc__} |" for name, one in modules.items())
    for name, module in modules.items():
        layout = partial(argparse.HelpFormatter, width=84)
        parser = argparse.ArgumentParser(f"tgait {name}", formatter_class=layout, add_help=False)
        module.add_arguments(parser)
        yield f"\n## tgait {name}\n\n{module.__doc__}\n\n```text\n{parser.format_help()}```"


def _api(package: Any) -> Iterator[str]:
    title = package.__name__
    yield f"{title}\n{'=' * len(title)}\n\n.. automodule:: {title}\n   :no-members:\n"
    public = {name: getattr(package, name) for name in sorted(package.__all__)}
    kinds = {name: "class" for name, value in public.items() if inspect.isclass(value)}
    kinds |= {name: "function" for name, value in public.items() if inspect.isfunction(value)}
    # autosummary would cut a summary short at the full stop of "Eq."
    yield ".. list-table::\n"
    for name in kinds:
        yield f"   * - :obj:`{name}`\n     - {public[name].__doc__.splitlines()[0]}"
    yield from (f"\n.. auto{kind}:: {name}" for name, kind in kinds.items())
    for name in sorted(public.keys() - kinds.keys()):
        yield f"\n.. py:data:: {name}\n"
        yield from (f"   {line}" for line in _constant_docstring(name))


def _constant_docstring(name: str) -> list[str]:
    """Find a constant's docstring, which autodoc looks for only in the module that exports it."""
    for module in [module for module in sys.modules if module.startswith("tgait.")]:
        if lines := ModuleAnalyzer.for_module(module).find_attr_docs().get(("", name)):
            return lines
    raise ValueError(f"the public name {name} has no docstring")


def _card(card: Path) -> Iterator[str]:
    yield f"```{{include}} ../../../datasets/{card.name}\n:relative-docs: ../docs/\n```"
    if card.name == "README.md":
        yield "\n```{toctree}\n:hidden:\n:glob:\n\n*\n```"
