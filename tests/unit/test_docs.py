import re
import tomllib
from pathlib import Path

import pytest

from bot.base.settings import Settings
from handlers.commands.table import reference_page

ROOT = Path(__file__).parents[2]


def test_the_commands_page_is_made_from_the_table():
    assert (ROOT / "docs/commands.md").read_text().strip() == reference_page()


def test_every_setting_is_in_the_operators_table():
    page = (ROOT / "docs/operating.md").read_text()
    assert [name for name in Settings.model_fields if f"`ARCUS_{name.upper()}`" not in page] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)$", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_into_a_page_leads_to_a_heading():
    lost = [
        f"{page.name}: {target}#{anchor}"
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
        for target, anchor in re.findall(r"\]\(([\w./-]+\.md|)#([^)]+)\)", page.read_text())
        if anchor not in anchors(page.parent / target if target else page)
    ]
    assert lost == []


def test_the_architecture_shows_every_layer():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    layers = {name for contract in contracts for row in contract.get("layers", []) for name in row.split(" | ")}
    shown = re.findall(r"(?m)^ *(\w+)(?:/|\.py) ", (ROOT / "docs/architecture.md").read_text())
    assert layers - set(shown) == set()


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []
