"""Every relative link, anchor and image in the README and the manual resolves."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def parsed(page: Path) -> list[Token]:
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives to the page's headings."""
    tokens = parsed(page)
    headings = [tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open"]
    titles = ["".join(part.content for part in heading.children or []) for heading in headings]
    counts = Counter(re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{name}-{at}" if at else name for name, count in counts.items() for at in range(count)}


def links(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each relative link and image."""
    parts = [part for token in parsed(page) for part in token.children or []]
    urls = [urlsplit(str(url)) for part in parts if (url := part.attrGet("href") or part.attrGet("src"))]
    return [
        ((page.parent / unquote(url.path or page.name)).resolve(), unquote(url.fragment))
        for url in urls
        if not url.scheme
    ]


def broken(page: Path) -> list[tuple[str, str]]:
    return [
        (file.name, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_resolve(page):
    assert broken(page) == []


def test_every_page_and_image_is_linked():
    linked = {file for page in PAGES for file, _ in links(page) if file != page.resolve()}
    files = [file.resolve() for file in (ROOT / "docs").rglob("[!.]*") if file.is_file()]
    assert [file.name for file in files if file not in linked] == []


def test_a_missing_page_anchor_or_image_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The PC's `disk`\n\n```\n# Comment\n[code](skipped.md)\n```\n\n"
        "[good](#the-pcs-disk) [web](https://example.org/x) [bad](page.md#comment) ![](gone.png)\n\n"
        "| Table |\n|---|\n| [bad](gone.md) |\n"
    )
    assert broken(page) == [("page.md", "comment"), ("gone.png", ""), ("gone.md", "")]


def test_the_architecture_page_names_files_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    named = set(re.findall(r"`([\w/]+\.(?:py|toml|npz))`", page))
    assert len(named) > 40
    assert [name for name in named if not ((ROOT / name).exists() or (ROOT / "engine" / name).exists())] == []
