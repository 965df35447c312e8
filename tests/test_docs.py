"""Runs the manual: each page's sh and python blocks, in order, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from spikeloop.recipe.loading import built_in_names, flattened, load_recipe
from support import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
@pytest.mark.slow
def test_the_commands_work(page):
    Path("examples").symlink_to(CHECKOUT / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = ""
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language in ("toml", "python") and (named := re.match(r"# (\S+\.(toml|py))\n", code)):
            Path(named[1]).write_text(code)
        elif language == "sh":
            subprocess.run(["bash", "-ec", code], env=os.environ | {"PATH": path}, check=True)
        elif language == "python":
            script += code  # A page's blocks build on each other.
    Path("page.py").write_text(script)
    subprocess.run([sys.executable, "page.py"], check=True)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()
    ] == []


def test_every_key_of_the_built_in_recipes_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    keys = {key for name in built_in_names() for key, _ in flattened(load_recipe(name).tables())}
    chosen_names = re.compile(r"\.(gains|inputs)\.")
    names = {key.rpartition(".")[2] for key in keys if not chosen_names.search(key)}
    assert sorted(name for name in names if not re.search(rf"\b{name}\b", manual)) == []
