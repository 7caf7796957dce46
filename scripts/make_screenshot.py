"""Remake docs/view.png and docs/view-errors.png from the toy stories. Needs Chromium."""

import io
import random
import re
import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image

from fairseq_coref.api.view import to_html
from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.documents.text import align_words

ROOT = Path(__file__).resolve().parents[1]
STORIES = ROOT / "examples" / "toy_stories"
WIDTH = 1180


def stories(*numbers: int) -> Document:
    """These stories as the paragraphs of one text."""
    cast = runpy.run_path(str(STORIES / "make_corpus.py"))["cast"]
    lines = [line for line in (STORIES / "stories.txt").read_text("utf-8").splitlines() if line[0] != "#"]
    whole, paragraphs, rng = Document("stories", [], []), [], random.Random(2)
    for number in numbers:
        story, start = cast("", lines[number], rng), len(whole.words)
        whole.words += story.words
        whole.sentence_starts += [start + word for word in story.sentence_starts]
        for entity in story.entities:
            spans = [Mention.span(start + each.first_word, start + each.last_word) for each in entity.mentions]
            whole.entities.append(Entity(spans))
        paragraphs.append(re.sub(r" (?=[.,])", "", " ".join(story.words)))
    whole.text = "\n".join(paragraphs)
    whole.char_spans = align_words(whole.text, whole.words)
    return whole


def with_errors(gold: Document) -> Document:
    """One error of each kind, put in on purpose."""
    first, second, *others = (list(entity.mentions) for entity in gold.entities)
    first.append(second.pop())
    others[2].pop(1)
    others[-1].append(Mention.span(len(gold.words) - 2, len(gold.words) - 2))
    return gold.with_entities([Entity(sorted(mentions)) for mentions in (first, second, *others)])


def shoot(browser: Any, html: str, keys: str, height: int, path: Path) -> None:
    browser.resize(WIDTH, height)
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        page.write_text(html, encoding="utf-8")
        browser.open(page.as_uri())
    browser.press(*keys)
    Image.open(io.BytesIO(browser.screenshot())).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(path)


def main(folder: Path) -> None:
    chromium = runpy.run_path(str(ROOT / "tests" / "browser.py"))["Chromium"]
    if not chromium.find():
        sys.exit("Chromium is not installed")
    gold = stories(3, 39)
    with chromium.start(scale=1.5) as browser:
        shoot(browser, to_html(stories(3, 39, 12, 28, 40)), "", 520, folder / "view.png")
        shoot(browser, to_html(with_errors(gold), gold=gold), "ee", 540, folder / "view-errors.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs")
