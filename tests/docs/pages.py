"""The manual's pages, and the code in them."""

import re

import pytest

from tests.package import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]

_FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return _FENCED.sub("", text_of(page))


def blocks_of(page, language):
    """Each block of code, with the number of lines above it."""
    text = text_of(page)
    return [
        (block[2], text.count("\n", 0, block.start(2)))
        for block in _FENCED.finditer(text)
        if block[1] == language
    ]
