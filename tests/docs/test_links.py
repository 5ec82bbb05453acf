"""Each link in the docs leads to a file and a heading that exist."""

import re

import pytest
from pages import ROOT, prose_of

DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS, *sorted(ROOT.glob("examples/*/*.md"))]


def links_of(page):
    without_code = re.sub(r"`[^`\n]*`", "", prose_of(page.read_text()))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", without_code) if "://" not in link]


def anchors_of(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert [link for link in links_of(page) if not resolves(page, link)] == []


def test_the_readme_lists_each_page():
    assert {f"docs/{page.name}" for page in DOCS} - set(links_of(ROOT / "README.md")) == set()


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    named = re.findall(r"`((?:frontend|cache|backends|engine|tests|examples|scripts)/[\w./]*)`", page.read_text())
    assert [path for path in named if not (ROOT / path).exists()] == []
