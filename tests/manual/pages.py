"""The code blocks of the manual. docs/testing.md tells how to write them."""

import re
from typing import NamedTuple

from tests.launch import ROOT

INDEX = ROOT / "docs/README.md"
PAGES = {path.stem: path for path in sorted(ROOT.glob("docs/*.md"))} | {"README": ROOT / "README.md", "index": INDEX}
RUNNABLE = {"sh", "bash", "console", "python"}
_BLOCK = re.compile(
    r"^(?:<!-- (?:not run: (?P<reason>.+)|file: (?P<file>\S+)) -->\n+)?```(?P<language>\w*)\n(?P<code>(?s:.*?))^```$",
    re.MULTILINE,
)


class Block(NamedTuple):
    line: int  # of its first line of code, from 1
    language: str
    code: str
    reason: str | None  # why it is not run
    file: str | None  # that it shows

    @property
    def is_run(self):
        return self.language in RUNNABLE and not self.reason and not self.file


def read_blocks(page):
    text = page.read_text(encoding="utf-8")
    return [
        Block(text.count("\n", 0, found.start("code")) + 1, *found.group("language", "code", "reason", "file"))
        for found in _BLOCK.finditer(text)
    ]


def as_script(blocks):
    """One shell script with the page's line numbers, in which `python_block LINE` stands for a block of Python."""
    lines = []
    for block in blocks:
        lines += [""] * (block.line - 1 - len(lines))
        if block.language == "python":
            lines.append(f"python_block {block.line}")
        elif block.language == "console":
            lines += [line[2:] if line.startswith("$ ") else "" for line in block.code.splitlines()]
        else:
            lines += block.code.splitlines()
    return "\n".join(lines) + "\n"
