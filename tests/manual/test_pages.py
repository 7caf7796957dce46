"""The commands and the Python that the manual shows, run from the pages themselves on tiny stand-ins."""

import functools
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from fairseq_coref.tools.experiment import runs
from tests import launch, mirror
from tests.manual.pages import INDEX, PAGES, RUNNABLE, read_blocks
from tests.manual.shell import run_page
from tests.manual.stand_ins import provide, shrink

BLOCKS = {name: read_blocks(page) for name, page in PAGES.items()}


def run_warm(command, **_):
    """In place of `subprocess.run`, for the commands that an experiment starts."""
    words = ["fairseq-coref", *command[3:]] if command[1] == "-m" else [Path(command[0]).name, *command[1:]]
    result = launch.run(*words, check=False)
    return subprocess.CompletedProcess(command, result.returncode, result.stdout, result.stderr)


@pytest.mark.parametrize("name", [name for name, blocks in BLOCKS.items() if any(block.is_run for block in blocks)])
def test_a_page_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(runs, "subprocess", SimpleNamespace(**vars(subprocess) | {"run": run_warm}))
    blocks = [block for block in BLOCKS[name] if block.is_run]
    provide("".join(block.code for block in BLOCKS[name] if block.is_run or block.file), tmp_path)
    for block in BLOCKS[name]:
        if block.file:
            Path(block.file).write_text(block.code, encoding="utf-8")
    with mirror.serve(mirror.published()) as address:
        run_page(PAGES[name], blocks, functools.partial(shrink, mirror_address=address))
    large = [file for file in tmp_path.rglob("*.pt") if file.stat().st_size > 30_000_000]
    assert not large, "a real model was used; give its name a stand-in"


@pytest.mark.parametrize(
    ("language", "code", "error"),
    [
        ("sh", "fairseq-coref stats missing.conll | cat", AssertionError),
        ("sh", "echo $UNSET", AssertionError),
        ("console", "$ false", AssertionError),
        ("python", "from fairseq_coref import nothing", ImportError),
    ],
)
def test_a_faulty_block_fails(language, code, error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = tmp_path / "page.md"
    page.write_text(f"```{language}\n{code}\n```\n\n```sh\ntouch reached\n```\n")
    with pytest.raises(error):
        run_page(page, read_blocks(page), lambda _, arguments: arguments)
    assert not (tmp_path / "reached").exists()


def test_most_blocks_are_run_and_none_escapes():
    blocks = [block for each in BLOCKS.values() for block in each if block.language in RUNNABLE]
    assert sum(block.is_run for block in blocks) > 2 / 3 * len(blocks)
    for name, page in PAGES.items():
        assert page.read_text(encoding="utf-8").count("```") == 2 * len(BLOCKS[name]), f"{name} has an odd fence"
        assert {block.language for block in BLOCKS[name]} <= {*RUNNABLE, "text", "json", "yaml", "bibtex"}, name


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", PAGES[name].read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = PAGES[name].parent / file if file else PAGES[name]
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], file


def test_the_readme_leads_to_every_page():
    assert "(docs/README.md)" in PAGES["README"].read_text(encoding="utf-8")
    index = INDEX.read_text(encoding="utf-8")
    assert not [page.name for page in PAGES.values() if page.name != "README.md" and f"({page.name})" not in index]
