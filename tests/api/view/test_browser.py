"""The page and the snippet in Chromium and in Firefox, used as a reader would."""

import re
from dataclasses import replace

import pytest

from fairseq_coref.api.view import to_html, to_snippet
from fairseq_coref.documents import Document, Entity, Mention
from tests.api.view.zeros import LESSON, with_zeros
from tests.browser import Chromium, Firefox, open_browser
from tests.documents.samples import CONLLU, entities, read, sentence

WIDTH, HEIGHT = 1280, 720
STORY = sentence("Ann sold her café to Bo . He likes it", [(0, 0), (2, 2)], [(2, 3), (9, 9)], [(5, 5), (7, 7)])
MARKUP = """</script></title></style><img/src=x>"'&amp;{{7*7}}<!--<b>$x$"""


@pytest.fixture(scope="module", params=[Chromium, Firefox])
def browser(request):
    yield from open_browser(request.param)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from a file. It must raise no error, and load nothing else."""
    path = tmp_path / "page.html"
    browser.errors.clear()
    browser.requests.clear()

    def show(html, width=WIDTH, height=HEIGHT):
        path.write_text(html, encoding="utf-8")
        browser.resize(width, height)
        browser.open(path.as_uri())
        return browser

    yield show
    assert not browser.errors
    assert {url.partition("#")[0] for url in browser.requests if not url.startswith("data:")} <= {path.as_uri()}


def each(page, selector, expression):
    return page.call(f"selector => [...document.querySelectorAll(selector)].map(each => {expression})", selector)


def texts(page, selector):
    return each(page, selector, "each.textContent")


def after(page, *keys):
    page.press(*keys)
    return texts(page, "[role=status]")[0]


def listed(page):
    return texts(page, "nav > :not([hidden]) button > bdi")


def found(page, query):
    """The names that a search lists. The query is put in at once, as by pasting."""
    page.press("Escape", "/")
    page.call("query => document.execCommand('insertText', false, query)", query)
    return listed(page)


def style(page, selector, name, pseudo=None):
    script = "(selector, name, pseudo) => getComputedStyle(document.querySelector(selector), pseudo)[name]"
    return page.call(script, selector, name, pseudo)


def label(page, selector, pseudo="::after"):
    """What the style sheet draws. Firefox leaves attr() for us to look up."""
    parts = re.findall(r'"(.*?)"|attr\((.*?)\)', style(page, selector, "content", pseudo))
    return "".join(text or each(page, selector, f"each.getAttribute({name!r})")[0] for text, name in parts)


def cast(*entities, name="doc"):
    """A document of nothing but these entities' mentions, a sentence each."""
    document = Document(name, [], [])
    for mentions in entities:
        document.entities.append(Entity([]))
        for mention in mentions.split("|"):
            document.sentence_starts.append(len(document.words))
            document.words += mention.split()
            document.entities[-1].mentions.append(Mention.span(document.sentence_starts[-1], len(document.words) - 1))
    return document


def test_a_click_follows_a_chain(show):
    page = show(to_html(STORY))
    assert texts(page, "nav bdi") == ["Ann", "her café", "Bo"]
    assert style(page, "mark", "backgroundColor") != style(page, "mark:has(mark)", "backgroundColor")
    page.click("mark mark")
    assert (texts(page, ".chain"), after(page)) == (["Ann", "her"], "Mention 2 of 2 in entity 1 (Ann)")
    assert style(page, ".chain", "textDecorationLine") == "underline"
    assert label(page, ".chain") == "1"
    page.click("nav button", "café")
    assert texts(page, ".chain") == ["her café", "it"]
    page.click("#next")
    assert texts(page, ".current") == ["it"]
    page.click(".row > span")
    assert not texts(page, ".chain")
    assert page.call("() => find('sold her café to Bo')")


def test_the_keyboard_is_enough(show):
    page = show(to_html([STORY, sentence("Rain fell", [(0, 0)], name="rain"), Document("empty", [], [])]))
    assert after(page, "j", "j") == "Mention 1 of 2 in entity 2 (her café)"
    assert after(page, "n") == "Mention 2 of 2 in entity 2 (her café)"
    assert texts(page, ":focus") == ["it"]
    assert after(page, "k", "p") == "Mention 1 of 2 in entity 3 (Bo)"
    assert after(page, "Escape", "Tab", "Tab", "ArrowUp", "ArrowUp", "Enter") == "Mention 1 of 2 in entity 1 (Ann)"
    assert after(page, "/", "H", "e", "ArrowDown", "ArrowDown", "ArrowUp", "Enter").endswith("(Bo)")
    assert after(page, "/", "i", "t", "Enter").endswith("(her café)")
    assert listed(page) == ["her café"]
    hebrew_n = {"key": "מ", "code": "KeyN", "bubbles": True}
    page.call("key => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', key))", hebrew_n)
    assert texts(page, ".current") == ["it"]
    assert after(page, "]", "j") == "Mention 1 of 1 in entity 1 (Rain)"
    page.reload()
    assert texts(page, "article:not([hidden]) p") == ["Rain fell"]
    assert after(page, "]", "]", "j", "n", "e", "o", "/", "Enter", "Escape").startswith("Click a mention")
    each(page, "select", "each.focus()")
    page.press("ArrowUp", "ArrowUp")
    assert texts(page, "article:not([hidden]) p")[0].startswith("Ann sold")


def test_escape_ends_a_search(show):
    page = show(to_html(STORY))
    for keys in ([], ["ArrowDown"], ["Enter"], ["Enter", "?"]):
        page.press("/", *"Bo", *keys)
        assert listed(page) == ["Bo"]
        assert after(page, "Escape").startswith("Click a mention")
        assert listed(page) == ["Ann", "her café", "Bo"]
        assert each(page, "input, details", "each.value || each.open || null") == [None, None]
        assert after(page, "j").endswith("(Ann)")


def test_exact_matches_come_first(show):
    names = ["Praguers", "Prague Castle", "Prague", "1 May", "byt", "být"]
    document = cast("1", *("|".join([name] * (9 - index)) for index, name in enumerate(names)), "Czechia|Prague")
    document.entities[0].name, document.entities[1].name = "e7", "3"
    page = show(to_html(document))
    assert found(page, "Prague") == found(page, "prague") == ["Prague", "Czechia", "Prague Castle", "Praguers"]
    assert texts(page, "#found q") == ["Prague"]
    assert after(page, "Enter").endswith("entity 4 (Prague)")
    assert found(page, "1") == ["1", "1 May"]
    assert after(page, "Enter").endswith("entity 1 (1)")
    assert (found(page, "3"), found(page, "e7")) == (["Prague Castle"], ["1"])
    assert (found(page, "být"), found(page, "byt")) == (["být", "byt"], ["byt", "být"])


def test_a_search_ignores_accents_and_tokenisation(show):
    queries = {
        "Dvořák": ["Dvorak", "DVOŘÁK", "Dvor\u030ca\u0301k", "vora"],
        "Rask 's grammar": ["Rask's", "Rask\u2019s gram", "rasks"],
        "those who do n't": ["don't", "who dont"],
        "an e - mail": ["e-mail", "email"],
        "Wałęsa": ["walesa"],
        "Straße": ["STRASSE"],
        "Søren": ["soren", "Sóren"],
        "İstanbul ırmağı": ["istanbul irmagi"],
        "Οδυσσεύς": ["ΟΔΥΣΣΕΥΣ", "οδυσ"],
        "Пётр": ["петр"],
        "שָׁלוֹם": ["שלום"],
        "أَحْمَد": ["احمد"],
        "北京 大学": ["北京大学", "大学", "京大"],
        "Juan_Pérez": ["Juan Perez"],
        "C++": ["c++", "+"],
        "?!": ["?"],
    }
    page = show(to_html(cast(*queries, "with eggs", "Ann and I")))
    for name, spellings in queries.items():
        assert [found(page, query) for query in spellings] == [[name]] * len(spellings)
    assert found(page, "anna") == found(page, "hegg") == found(page, ".*") == found(page, "(") == []


def test_a_search_knows_contractions(show, tmp_path):
    content = CONLLU.replace("0:root\t_", "0:root\tEntity=(e9-event-1").replace("|Gloss", "e9)|Gloss")
    page = show(to_html(read(tmp_path, content)))
    assert found(page, "y vealo") == found(page, "y vea lo") == ["Llegó y vea lo"]


def test_a_search_covers_all_documents(show):
    documents = [cast("Annabel", "Bo", name="one"), cast("Cy", "Ann|she", name="two"), cast("Ann", "Di", name="three")]
    page = show(to_html(documents))
    assert found(page, "ann") == ["Ann", "Ann", "Annabel"]
    assert texts(page, "#found h2, #found button span") == ["3 found in 3 documents", "2. two", "3. three", "1. one"]
    assert after(page, "Enter", "n") == "Mention 2 of 2 in entity 2 (Ann)"
    assert each(page, "select", "each.value") == ["2. two"]
    assert after(page, "/", "ArrowDown", "ArrowDown", "Enter") == "Mention 1 of 1 in entity 1 (Ann)"
    assert after(page, "ArrowDown", "Enter").endswith("(Annabel)")
    assert each(page, "#found button", "each.ariaPressed") == ["false", "false", "true"]
    assert after(page, "]", "]", "j").endswith("(Di)")
    assert texts(page, "#found button span")[0] == "3. three"
    assert found(page, "2") == ["Di"]
    assert not found(page, "Zed")
    assert texts(page, "#found h2, #found p") == ["Nothing found", "No entity matches “Zed” in any of the 3 documents."]
    assert after(page, "ArrowDown", "Enter").startswith("Click a mention")


def test_many_results_come_a_hundred_at_a_time(show):
    page = show(to_html(cast(*(f"cat {number}" for number in range(230)))))
    assert len(found(page, "cat")) == 100
    page.click("#found button", "130 more")
    assert after(page, "Enter").endswith("(cat 100)")
    page.click("#found button", "30 more")
    assert len(listed(page)) == len(texts(page, "#found button")) == 230


def test_a_search_for_a_fault(show):
    predicted = STORY.with_entities(entities([(0, 0), (2, 2), (5, 5), (7, 7)], [(2, 3)], [(9, 9)]))
    page = show(to_html(predicted, gold=STORY))
    faults = {"absorbed": "Bo", "abs": "Bo", "merged": "Ann", "split": "her café", "fragment": "it"}
    assert {fault: found(page, fault) for fault in faults} == {fault: [name] for fault, name in faults.items()}


def test_a_zero_is_drawn_but_is_no_text(show):
    page = show(to_html(with_zeros(LESSON)))
    assert texts(page, ".text p") == ["La profesora entró. Saludó y se sentó."]
    page.click("mark:has(i)")
    assert after(page) == "Mention 2 of 3 in entity 1 (La profesora)"
    boxes = each(page, "mark i", "each.getBoundingClientRect()")
    assert all(box["width"] > 5 for box in boxes) and boxes[0]["x"] < boxes[1]["x"]
    assert found(page, "∅") == ["La profesora"]


@pytest.mark.parametrize("width, height", [(375, 667), (320, 480), (800, 300)])
def test_a_small_screen_cuts_nothing_off(show, width, height):
    gold = cast("the committee that was formed in the autumn|it", f"{'Donau' * 20}|they|them", name="long" * 30)
    predicted = gold.with_entities(entities([(0, 7)], [(8, 8), (9, 9), (10, 10), (11, 11)]))
    page = show(to_html([predicted] * 2, gold=[gold] * 2), width, height)
    assert "should be in entity 1" in after(page, "e", "?")
    is_whole = """{
        const box = each.getBoundingClientRect();
        const isOnScreen = box.left >= 0 && box.top >= 0 && box.right <= innerWidth && box.bottom <= innerHeight;
        return isOnScreen && each.scrollWidth <= each.clientWidth;
    }"""
    parts = "body, dl, select, summary, [role=status], article:not([hidden]) .text, nav, input"
    assert each(page, parts, is_whole) == [True] * 8


def test_all_pieces_are_one_mention(show, tmp_path):
    page = show(to_html(read(tmp_path, CONLLU)))
    page.click("mark", "enorme")
    assert texts(page, ".current") == ["Un perro", "enorme"]
    assert after(page).startswith("Mention 2 of 2 in entity 2")
    after(page, "j", "n")
    assert label(page, ".current i", "::before") == "∅"
    assert found(page, "un perro enorme") == ["Un perro … enorme"]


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
    assert label(page, "mark.missed") == "2 (missed)"


def test_markup_stays_text(show):
    mentions = [Entity([Mention.span(0, 0)], MARKUP)]
    document = Document(MARKUP, [MARKUP], [0], mentions, speakers=[MARKUP], genre=MARKUP, language=MARKUP)
    page = show(to_html([document] * 2, gold=[document] * 2))
    assert after(page, "j") == f"Gold mention 1 of 1 in entity 1 ({MARKUP})"
    assert set(texts(page, "title, h1, mark, bdi")) == {MARKUP}
    assert MARKUP in texts(page, "option")[0]
    assert MARKUP in each(page, "nav button", "each.title")[0]
    assert each(page, ".text", "each.lang")[0] == MARKUP
    assert found(page, MARKUP) == [MARKUP] * 2
    assert texts(page, "#found span") == ["gold / predicted", f"1. {MARKUP}", f"2. {MARKUP}"]
    assert not found(page, f"no {MARKUP}")
    assert MARKUP in texts(page, "#found p")[0]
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
    places = each(page, "mark, [dir] > span[style]", "each.getBoundingClientRect().x")
    assert places[0] > places[1] > places[2] > WIDTH / 3


def test_a_book(show):
    """200,000 words, with one entity throughout and 5,000 others."""
    starts = list(range(0, 200_000, 20))
    words = [word for start in starts for word in ("Ann", "saw", f"thing{start}", *["and"] * 16, ".")]
    others = [[(start + 2, start + 3), (start + 22, start + 22)] for start in starts[::2]]
    page = show(to_html(Document("book", words, starts, entities([(start, start) for start in starts], *others))))
    assert sum(each(page, "mark, nav button", "each.checkVisibility({contentVisibilityAuto: true})")) < 1000

    def check_in_sight():
        page.call("async () => { for (let i = 0; i < 5; i++) await new Promise(requestAnimationFrame) }")
        tops = each(page, ".current, nav > :not([hidden]) [aria-pressed=true]", "each.getBoundingClientRect().y")
        assert len(tops) == 2 and all(50 < top < HEIGHT - 50 for top in tops)

    assert after(page, "j", "p") == "Mention 10000 of 10000 in entity 1 (Ann)"
    check_in_sight()
    page.click("canvas")
    assert 4900 < int(after(page).split()[1]) < 5100
    check_in_sight()
    assert after(page, "k").endswith(" and)")
    check_in_sight()
    assert found(page, "thing150020") == ["thing150000 and"]
    assert after(page, "Enter") == "Mention 1 of 2 in entity 3752 (thing150000 and)"
    check_in_sight()
