"""Sphinx's settings for `make site`: the README, the notebooks with their stored outputs, and the manual."""

project = html_title = "pcaug_nb"
extensions = ["myst_nb"]
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "notebooks/*.ipynb"]
root_doc = "README"
html_theme = "furo"
html_show_copyright = html_copy_source = False
html_extra_path = ["index.html"]
html_static_path, html_css_files = ["tables.css"], ["tables.css"]
nb_execution_mode = "off"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

CONTENTS = "".join(
    f"\n```{{toctree}}\n:hidden:\n:glob:\n:caption: {caption}\n\n{pages}\n```\n"
    for caption, pages in {"Course": "notebooks/*", "Manual": "docs/*\nCHANGELOG"}.items()
)


def add_contents(app, name, source):
    if name == root_doc:
        source[0] += CONTENTS


def setup(app):
    app.connect("source-read", add_contents)
