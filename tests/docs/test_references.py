"""Whatever the manual names exists: files, headings, commands and options."""

import re

import click

from eded.host.commands import main
from tests.docs.pages import PAGES, blocks_of, for_each, prose_of, text_of
from tests.package import ROOT

SOURCES = ("api", "benchmarks", "boards", "examples", "golden", "hdl", "host", "sim", "tests")


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """Each relative link's file and anchor."""
    for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@for_each(PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links_of(page)
        if not path.exists() or (anchor and anchor not in anchors_of(path))
    ]
    assert broken == []


def test_every_page_and_picture_is_linked_to():
    linked = {path for page in PAGES for path, _ in links_of(page) if path != page}
    kept = {path for kind in ("md", "png", "svg") for path in ROOT.glob(f"docs/**/*.{kind}")}
    assert kept - linked == set()


def test_the_pages_that_the_source_names_exist():
    sources = [path for folder in SOURCES for path in ROOT.glob(f"{folder}/**/*.py")]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", text_of(path))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


@for_each(PAGES)
def test_commands_have_the_options_that_are_shown(page):
    code = "".join(block for language in ("sh", "") for block, _ in blocks_of(page, language))
    lines = [*code.splitlines(), *re.findall(r"`(eded [^`]+)`", prose_of(page))]
    context, unknown = click.Context(main), []
    for name, rest in re.findall(r"(?:^|&& )eded ([a-z]+)([^|&#\n]*)", "\n".join(lines), re.M):
        command = main.get_command(context, name)
        assert command, f"eded {name}"
        known = {
            flag for own in command.get_params(context) for flag in own.opts + own.secondary_opts
        }
        flags = re.findall(r"(?<![\w-])--?[a-z][\w-]*", rest)
        unknown += [f"eded {name} {flag}" for flag in flags if flag not in known]
    assert unknown == []
