import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_coref import Document, InputError, Result, make_document
from fairseq_coref.documents import Entity, Mention
from fairseq_coref.documents.text import covering_words


def annotated(marked, language=None):
    """From text such as "[[Tom]1 and [his]1 dog]2"."""
    text, opened, clusters = "", [], {}
    for part in re.split(r"(\[|\]\d+)", marked):
        if part == "[":
            opened.append(len(text))
        elif part.startswith("]"):
            clusters.setdefault(part, []).append((opened.pop(), len(text)))
        else:
            text += part
    document = make_document(text, mentions=[span for each in clusters.values() for span in each], language="en")
    document.language = language  # one tokenizer serves all, as each takes long to load
    mentions = [[Mention.span(*covering_words(document.char_spans, *s)) for s in each] for each in clusters.values()]
    return Result(document.with_entities([Entity(sorted(each)) for each in mentions]))


@pytest.mark.parametrize(
    "marked, replaced",
    [
        ("[Maria]1 saw [Tom]2.\n\n  [She]1 waved at [him]2. ", "Maria saw Tom.\n\n  Maria waved at Tom. "),
        ("When [he]1 came, [James]1 fed [his]1 cat.", "When James came, James fed James's cat."),
        ("[The dogs]1 ate [their]1 food.", "The dogs ate the dogs' food."),
        ("[The men]1 said it was [theirs]1.", "The men said it was the men's."),
        ("[A dog]1 barked. [It]1 wagged [its]1 tail.", "A dog barked. The dog wagged the dog's tail."),
        ("[Ana]1 left. We saw [her]1. We met [her]1 old friend.", "Ana left. We saw Ana. We met Ana's old friend."),
        ("[Ana]1 left. We told [her]1 a joke.", "Ana left. We told Ana a joke."),
        ("[Ana]1 left. We gave [her]1 flowers.", "Ana left. We gave Ana flowers."),
        ("[Ana]1 left. We gave [[her]1 coat]2 away.", "Ana left. We gave Ana's coat away."),
        ("[Ana]1 left. We kissed [her]1 gently.", "Ana left. We kissed Ana gently."),
        ("[Ana]1 left. We met [her]1 family.", "Ana left. We met Ana's family."),
        ("[Tom]1 came. [[His]1 sister]2 ran. I saw [her]2.", "Tom came. Tom's sister ran. I saw Tom's sister."),
        ("[Tom]1 met [[his]1 aunt]2 and [her]2 dog.", "Tom met Tom's aunt and Tom's aunt's dog."),
        ("[A man who loves [his]1 dog]1 came. [He]1 sat.", "A man who loves his dog came. The man sat."),
        ("[Ana, the doctor,]1 came. [She]1 sat.", "Ana, the doctor, came. Ana sat."),
        ("[Tom, a cat and Bob]1 came. [They]1 sat.", "Tom, a cat and Bob came. Tom, a cat and Bob sat."),
        ("[Ana's]1 dog bit [her]1 and [her]1 cat.", "Ana's dog bit Ana and Ana's cat."),
        ("[The boys]1 left. [They]1’re late; [they]1'll run.", "The boys left. The boys are late; the boys will run."),
        ("[Will]1 will come if [he]1 can.", "Will will come if Will can."),
        ("[Dogs]1 bark. Like all dogs, [they]1 bite.", "Dogs bark. Like all dogs, dogs bite."),
        ("[iOS]1 broke. [It]1 is old.", "iOS broke. iOS is old."),
        ("[The old\nman]1 left. [He]1 ran.", "The old\nman left. The old man ran."),
        ('"[I]1 hurt [myself]1," said [Ana]1.', '"I hurt myself," said Ana.'),
        ("[She]1 lost [her]1 key.", "She lost her key."),
        ("[[His]2 wife]1 and [[her]1 husband]2.", "His wife's husband's wife and her husband's wife's husband."),
        ("[What you did]1 was bad. [It]1 hurt.", "What you did was bad. It hurt."),
        ("[He and Ana]1 came. [They]1 sat.", "He and Ana came. He and Ana sat."),
        ("", ""),
    ],
)
def test_english_pronouns(marked, replaced):
    assert annotated(marked).replace_pronouns() == replaced


@pytest.mark.parametrize(
    "first, marked, replaced",
    [
        ("[Anna]1 kam.", "[Sie]1 sah [ihren]1 Hund.", "Anna sah Annas Hund."),
        ("[Hans]1 kam.", "Mit [seinem]1 alten Hund.", "Mit Hans' altem Hund."),
        ("[Hans]1 kam.", "[Sein]1 alter Hund bellt.", "Hans' alter Hund bellt."),
        ("[Anna]1 kam.", "Ich helfe [ihr]1. [Ihr]1 altes Haus brennt.", "Ich helfe Anna. Annas altes Haus brennt."),
        ("[Anna]1 kam.", "Er gab [ihr]1 Blumen, dankte [ihr]1 mit Wein.", "Er gab Anna Blumen, dankte Anna mit Wein."),
        ("[Anna]1 kam.", "Haben [Sie]1 [Ihren]1 Hut?", "Haben Sie Ihren Hut?"),
        ("[Annas]1 Hund sah [Anna]1.", "[Sie]1 lief.", "Anna lief."),
        ("[Ein alter Mann]1 kam.", "[Er]1 lief. Ich sah [ihn]1.", "Der alte Mann lief. Ich sah den alten Mann."),
        ("Ich sah [einen Mann]1.", "Ich half [ihm]1.", "Ich half dem Mann."),
        ("Ich half [der alten Frau]1.", "Da lief [sie]1.", "Da lief die alte Frau."),
        ("[Die Kinder]1 kamen.", "Ich half [ihnen]1.", "Ich half den Kindern."),
        ("[Die alten Männer]1 kamen.", "[Sie]1 liefen.", "Die alten Männer liefen."),
        ("[Das Mädchen]1 kam.", "[Sie]1 lief.", "Das Mädchen lief."),
        ("[Der Junge]1 kam.", "Ich sah [ihn]1.", "Ich sah den Jungen."),
        ("Das ist der Hut [des Mannes]1.", "[Er]1 lief.", "Der Mann lief."),
        ("[Der Mann]1 kam.", "Mit [seinem]1 alten Hund.", "Mit dem alten Hund des Mannes."),
        ("[Der Lehrer]1 kam.", "[Sein]1 Hund bellt.", "Des Lehrers Hund bellt."),
        ("[Die Frau]1 kam.", "[Ihre]1 Katze schlief.", "Die Katze der Frau schlief."),
        ("[Mein kleiner Bruder]1 kam.", "Ich sah [ihn]1.", "Ich sah meinen kleinen Bruder."),
        ("Ich sah [diesen alten Mann]1.", "[Er]1 lief.", "Dieser alte Mann lief."),
        ("[Der Mann, der lachte,]1 kam.", "[Er]1 lief.", "Der Mann lief."),
        ("[Tom]1 kam.", "[[Sein]1 alter Hund]2 lief zu [ihm]2.", "Toms alter Hund lief zu Toms altem Hund."),
        ("[Mariens]1 Hut sah [Marie]1.", "[Sie]1 lief.", "Marie lief."),
        ("Ich half [eurem Sohn]1.", "[Er]1 lief.", "Euer Sohn lief."),
        ("Ich half [den Kindern]1. [Die Kinder]1 kamen.", "[Sie]1 liefen.", "Die Kinder liefen."),
        ("[Anna und Tom]1 kamen.", "[Ihr]1 habt recht.", "Ihr habt recht."),
        ("[Er selbst]1 kam.", "[Er]1 lief.", "Er lief."),
        ("[Tom]1 kam.", "Der Hut ist [seiner]1.", "Der Hut ist seiner."),
    ],
)
def test_german_pronouns(first, marked, replaced):
    result = annotated(f"{first} {marked}")
    assert result.replace_pronouns() == f"{annotated(first).text} {replaced}"


@pytest.mark.parametrize(
    "marked, replaced",
    [
        ("[Marie]1 est là. [Elle]1 aime [son]1 chien.", "Marie est là. Marie aime son chien."),
        ("[Le chien]1 est dans le parc. [Il]1 dort.", "Le chien est dans le parc. Le chien dort."),
        ("[Анна]1 пришла, и [она]1 села.", "Анна пришла, и Анна села."),
        ("[孩子们]1来了。[他们]1很高兴。", "孩子们来了。孩子们很高兴。"),
    ],
)
def test_other_languages_replace_their_free_pronouns_unchanged(marked, replaced):
    assert annotated(marked).replace_pronouns() == replaced


def test_an_unknown_language_takes_the_users_templates(caplog):
    result = annotated("[Liisa]1 tuli. [Hän]1 söi [hänen]1 omenansa.", language="fi")
    assert result.replace_pronouns() == result.text
    assert "no pronouns are known for the language 'fi'" in caplog.text
    assert result.replace_pronouns({"hän": "{}", "hänen": "{}n"}) == "Liisa tuli. Liisa söi Liisan omenansa."
    with pytest.raises(InputError, match="template"):
        result.replace_pronouns(["hän"])


def test_a_tree_decides_what_her_is():
    entities = [Entity([Mention.span(0, 0), Mention.span(3, 3)])]
    document = Document("d", "Ana : watch her dance".split(), [0], entities, parents=[2, 2, -1, 2, 2])
    assert Result(document).replace_pronouns() == "Ana : watch Ana dance"
    document.parents = [2, 2, -1, 4, 2]
    assert Result(document).replace_pronouns() == "Ana : watch Ana's dance"


def test_nesting_cannot_blow_the_text_up():
    links = " ".join(f"I saw [[its]{number} cat and [its]{number} dog]{number + 1}." for number in range(1, 40))
    result = annotated(f"[Rome]1 fell. {links}")
    assert "Rome's cat and Rome's dog's cat" in result.replace_pronouns()
    assert len(result.replace_pronouns()) < 20 * len(result.text)


@pytest.mark.parametrize(
    "marked, main",
    [
        ("[She]1 was [a doctor]1, [Ana Lee]1. I met [Ana]1.", "Ana Lee"),
        ("[It]1 was [a fox]1. [The fox]1 ran.", "a fox"),
        ("[I]1 lost [my]1 key.", "I"),
        ("[Die Ärztin]1 kam. [Sie]1 heißt [Anna]1.", "Anna"),
        ("[Il]1 est là, [le chien]1.", "le chien"),
    ],
)
def test_main_mention(marked, main):
    assert annotated(marked).entities[0].main.text == main


def test_offsets_in_every_unit():
    result = annotated("[Dr. Öz]1 (1901--77) left.\n\n\n[[His]1 dog]2 wept for [him]1.")
    assert result.clusters == [["Dr. Öz", "His", "him"], ["His dog"]]
    assert [(m.text, m.entity, m.sentence) for m in result.mentions[:3]] == [
        ("Dr. Öz", 0, 0),
        ("His dog", 1, 1),
        ("His", 0, 1),
    ]
    assert [[result.text[start:end] for start, end in each] for each in result.char_clusters] == result.clusters
    assert [[" ".join(result.words[a : b + 1]) for a, b in each] for each in result.word_clusters] == result.clusters
    assert json.loads(json.dumps(result.to_dict()))["entities"][0]["main"]["end_char"] == 6


def test_a_zero_has_no_text_and_is_never_the_main_mention():
    entities = [Entity([Mention.span(0, 0), Mention.span(2, 2), Mention.span(4, 4)])]
    result = Result(Document("d", ["_", "Llegó", "Ana", "y", "ella"], [0], entities, empty_words=frozenset({0})))
    assert (result.text, result.clusters) == ("Llegó Ana y ella", [["", "Ana", "ella"]])
    assert result.replace_pronouns() == "Llegó Ana y Ana"


def test_a_result_shows_itself(monkeypatch):
    result = annotated("[<b>]1 saw [it]1.")
    assert "[it]1" in str(result) and "\x1b" not in str(result)
    assert "&lt;b&gt;" in result._repr_html_().replace("</span>", "")
    assert repr(result) == "<Result '<b> saw it.': 1 entities>"
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[" in str(result)


VOCABULARY = "he Her her their 're a The , ( who 's . Ana dog er ihn ihr Ihre seinem ein dies die des alte Mann 他 们"


@given(st.data(), st.sampled_from(["en", "de", "zh", None]))
def test_any_clusters_leave_the_words_that_no_rule_touches(data, language):
    words = ["Start", *data.draw(st.lists(st.sampled_from(VOCABULARY.split()), min_size=1, max_size=12)), "end"]
    places = st.tuples(st.integers(1, len(words) - 2), st.integers(0, 3))
    spans = {(first, min(first + more, len(words) - 2)) for first, more in data.draw(st.lists(places, max_size=8))}
    mentions = [Mention.span(*span) for span in sorted(spans)]
    document = make_document(words=words, language=language)
    assert Result(document).replace_pronouns() == " ".join(words)
    replaced = Result(document.with_entities([Entity(mentions[::2]), Entity(mentions[1::2])])).replace_pronouns()
    assert replaced.startswith("Start ") and replaced.endswith(" end")
