"""Sphinx's settings. Its source folder is the repository's root, so links work in both places."""

project = "calibridge"
copyright = "The calibridge developers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "docs/index"
include_patterns = ["README.md", "docs/*", "vignettes/*.md", "tests/*/README.md"]
exclude_patterns = [".*", "build", "results"]
html_theme = "furo"
html_title = project
highlight_language = "python"

myst_heading_anchors = 4
myst_enable_extensions = ["html_image"]
# Typographic dashes would spoil flags such as --cluster.
smartquotes = False

default_role = "literal"
napoleon_use_ivar = True
autodoc_typehints = "none"
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "imported-members": True,
    # Our own base classes are documented with their subclasses; those of other packages are not.
    "inherited-members": (
        "BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, _MetadataRequester, "
        "_SetOutputMixin, BaseException"
    ),
    "exclude-members": ", ".join(
        f"set_{method}_request" for method in ("fit", "predict", "score", "transform")
    ),
}
