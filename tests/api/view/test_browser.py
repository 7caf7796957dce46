"""The page and the snippet in Chromium, used as a reader would."""

from dataclasses import replace

import pytest

from fairseq_coref.api.view import to_html, to_snippet
from fairseq_coref.documents import Document, Entity, Mention
from tests.browser import open_browser
from tests.documents.samples import CONLLU, entities, read, sentence

STORY = sentence("Ann sold her café to Bo . He likes it", [(0, 0), (2, 2)], [(2, 3), (9, 9)], [(5, 5), (7, 7)])
MARKUP = """</script></title></style><img/src=x>"'&amp;{{7*7}}<!--<b>$x$"""


@pytest.fixture(scope="module")
def browser():
    yield from open_browser()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from a file. It must raise no error, and load nothing else."""
    page, path = browser.new_page(), tmp_path / "page.html"
    errors, requests = [], set()
    page.on("pageerror", errors.append)
    page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))

    def show(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert not errors
    assert requests == {path.as_uri()}


def texts(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(each => each.textContent)")


def after(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return texts(page, "[role=status]")[0]


def style(page, selector, name, pseudo=None):
    script = "([selector, name, pseudo]) => getComputedStyle(document.querySelector(selector), pseudo)[name]"
    return page.evaluate(script, [selector, name, pseudo])


def test_a_click_follows_a_chain(show):
    page = show(to_html(STORY))
    assert texts(page, "nav bdi") == ["Ann", "her café", "Bo"]
    assert style(page, "mark", "backgroundColor") != style(page, "mark:has(mark)", "backgroundColor")
    page.click("mark mark")
    assert (texts(page, ".chain"), after(page)) == (["Ann", "her"], "Mention 2 of 2 in entity 1 (Ann)")
    assert style(page, ".chain", "textDecorationLine") == "underline"
    assert style(page, ".chain", "content", "::after") == '"1"'
    page.click("nav button:has-text('café')")
    assert texts(page, ".chain") == ["her café", "it"]
    page.click("#next")
    assert texts(page, ".current") == ["it"]
    page.click(".row > span")
    assert not texts(page, ".chain")
    assert page.evaluate("find('sold her café to Bo')")


def test_the_keyboard_is_enough(show):
    page = show(to_html([STORY, sentence("Rain fell", [(0, 0)], name="rain"), Document("empty", [], [])]))
    assert after(page, "j", "j") == "Mention 1 of 2 in entity 2 (her café)"
    assert after(page, "n") == "Mention 2 of 2 in entity 2 (her café)"
    assert texts(page, ":focus") == ["it"]
    assert after(page, "k", "p") == "Mention 1 of 2 in entity 3 (Bo)"
    assert after(page, "Escape", "Tab", "Tab", "ArrowUp", "ArrowUp", "Enter") == "Mention 1 of 2 in entity 1 (Ann)"
    assert after(page, "/", "H", "e", "ArrowDown", "ArrowDown", "ArrowDown", "Enter").endswith("(Bo)")
    assert after(page, "/", "i", "t", "Enter").endswith("(her café)")
    assert texts(page, "article:not([hidden]) nav button:not([hidden]) bdi") == ["her café"]
    page.dispatch_event(":focus", "keydown", {"key": "מ", "code": "KeyN"})
    assert texts(page, ".current") == ["it"]
    assert after(page, "]", "j") == "Mention 1 of 1 in entity 1 (Rain)"
    page.reload()
    assert page.inner_text("article:not([hidden]) p") == "Rain fell"
    assert after(page, "]", "]", "j", "n", "e", "o", "/", "Enter", "Escape").startswith("Click a mention")
    page.select_option("select", index=0)
    assert page.inner_text("article:not([hidden]) p").startswith("Ann sold")


def test_all_pieces_are_one_mention(show, tmp_path):
    page = show(to_html(read(tmp_path, CONLLU)))
    page.click("mark:has-text('enorme')")
    assert texts(page, ".current") == ["Un perro", "enorme"]
    assert after(page).startswith("Mention 2 of 2 in entity 2")
    after(page, "j", "n")
    assert texts(page, ".current") == ["∅"]


def test_errors_beside_the_gold(show):
    predicted = STORY.with_entities(entities([(0, 0), (2, 2), (7, 7)], [(3, 3), (9, 9)], [(5, 5)]))
    page = show(to_html(predicted, gold=STORY))
    assert texts(page, ".summary button") == ["1 missed", "1 extra", "1 misplaced"]
    assert after(page, "e") == "Gold mention 1 of 2 in entity 2 (her café): missed"
    assert after(page, "e") == "Predicted mention 1 of 2 in entity 2 (her café): extra, the gold lacks it"
    assert after(page, "e") == "Predicted mention 3 of 3 in entity 1 (Ann): should be in entity 3 (Bo)"
    assert after(page, "o") == "Gold mention 2 of 2 in entity 3 (Bo): was put in entity 1 (Ann)"
    assert after(page, "E").endswith("missed")
    page.click("button.misplaced")
    assert texts(page, ".current") == texts(page, ".partner") == ["He"]
    assert texts(page, "nav em") == ["merged", "split"]
    kinds = ["mark.missed", "mark.extra", "mark.misplaced"]
    assert [style(page, kind, "borderTopStyle") for kind in kinds] == ["dashed", "dotted", "solid"]
    assert style(page, "mark.missed", "content", "::after") == '"2 (missed)"'


def test_markup_stays_text(show):
    mentions = [Entity([Mention.span(0, 0)], MARKUP)]
    document = Document(MARKUP, [MARKUP], [0], mentions, speakers=[MARKUP], genre=MARKUP, language=MARKUP)
    page = show(to_html([document] * 2, gold=[document] * 2))
    assert after(page, "j") == f"Gold mention 1 of 1 in entity 1 ({MARKUP})"
    assert set(texts(page, "title, h1, mark, bdi")) == {MARKUP}
    assert MARKUP in texts(page, "option")[0]
    assert MARKUP in page.get_attribute("nav button", "title")
    assert page.get_attribute(".text", "lang") == MARKUP
    assert not texts(page, "img")


def test_snippets_share_a_page(show):
    marked_up = replace(sentence(MARKUP, [(0, 0)]), speakers=[MARKUP])
    page = show(f"<meta charset=utf-8>{to_snippet(marked_up)}{to_snippet(STORY)}")
    assert texts(page, "body > .tex2jax_ignore") == [
        f"{MARKUP}: {MARKUP}1",
        "Ann1 sold her1 café2 to Bo3 . He3 likes it2",
    ]
    assert not texts(page, "img, script, style, [id]")
    assert style(page, "span", "backgroundColor") != style(page, "span:has(span)", "backgroundColor")


@pytest.mark.parametrize("render", [to_html, lambda document: f"<meta charset=utf-8>{to_snippet(document)}"])
def test_right_to_left(show, render):
    page = show(render(sentence("IBM אמרה כי היא קנתה אותו", [(0, 0), (3, 3)], [(5, 5)])))
    script = "all => all.map(each => each.getBoundingClientRect().x)"
    places = page.eval_on_selector_all("mark, [dir] > span[style]", script)
    assert places[0] > places[1] > places[2] > page.viewport_size["width"] / 3


def test_a_book(show):
    """200,000 words, with one entity throughout and 5,000 others."""
    starts = list(range(0, 200_000, 20))
    words = [word for start in starts for word in ("Ann", "saw", f"thing{start}", *["and"] * 16, ".")]
    others = [[(start + 2, start + 3), (start + 22, start + 22)] for start in starts[::2]]
    page = show(to_html(Document("book", words, starts, entities([(start, start) for start in starts], *others))))
    is_drawn = "each => each.checkVisibility({contentVisibilityAuto: true})"
    assert page.eval_on_selector_all("mark, nav button", f"all => all.filter({is_drawn}).length") < 1000

    def check_in_sight():
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert 50 < page.locator(".current").bounding_box()["y"] < page.viewport_size["height"] - 50

    assert after(page, "j", "p") == "Mention 10000 of 10000 in entity 1 (Ann)"
    check_in_sight()
    page.click("canvas")
    assert 4900 < int(after(page).split()[1]) < 5100
    check_in_sight()
    page.fill("input", "thing150020")
    assert after(page, "Enter") == "Mention 1 of 2 in entity 3752 (thing150000 and)"
    check_in_sight()
