"""Sphinx settings. ``make docs`` builds the manual, and runs the examples to get their pictures."""

import logging
import sys
from pathlib import Path

import tgait

sys.path.insert(0, str(Path(__file__).parent))
# The theme turns on INFO messages everywhere, which would print each epoch of the examples.
logging.getLogger("tgait").setLevel(logging.WARNING)

project = "tgait"
release = tgait.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_gallery.gen_gallery",
    "generate",
]
exclude_patterns = ["_build"]
myst_heading_anchors = 3

html_theme = "furo"
html_title = f"tgait {release}"
html_show_copyright = False
html_static_path = ["manual.css"]
html_css_files = ["manual.css"]
# Small enough for a line of 100 characters to fit.
html_theme_options = {"light_css_variables": {"code-font-size": "0.72rem"}}
toc_object_entries_show_parents = "hide"

autodoc_default_options = {"members": True}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
napoleon_custom_sections = ["Shapes"]
napoleon_use_ivar = True

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "examples",
    "filename_pattern": r"(?<!webcam)\.py$",
    "within_subsection_order": "FileNameSortKey",
    "image_scrapers": ("matplotlib", "generate.saved_pictures"),
    "reset_argv": "generate.example_arguments",
    "default_thumb_file": str(Path(__file__).with_name("overview.png")),
    "abort_on_example_error": True,
    "capture_repr": (),
    "download_all_examples": False,
    "notebook_extensions": set(),
    "show_signature": False,
    "write_computation_times": False,
}
