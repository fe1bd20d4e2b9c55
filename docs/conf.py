"""Sphinx's settings for the manual and the reference. The C pages need Doxygen.

sphinx-build -W docs build/site
"""

import sys
from pathlib import Path

import fwpy

sys.path.insert(0, str(Path(__file__).parent.parent))

project = "fwpy"
release = fwpy.__version__
extensions = [
    "breathe",
    "myst_parser",
    "scripts.reference",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_click",
]
default_role = "literal"
smartquotes = False  # values are often quoted in running text
myst_heading_anchors = 3

autodoc_typehints = "none"  # the docstrings give the types in words
autosummary_generate = False
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

breathe_default_project = "fwcore"
breathe_show_enumvalue_initializer = True
breathe_domain_by_extension = {"h": "c"}

html_theme = "furo"
html_title = f"fwpy {release}"
html_show_copyright = False
html_copy_source = False
