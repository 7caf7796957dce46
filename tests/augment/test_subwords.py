import base64
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_coref.augment import MARKER_SYMBOLS, Passage, TextMention, make_windows, tokenizer_from_state
from fairseq_coref.augment.annotation import MARKER_NAMES
from fairseq_coref.augment.subwords.learning import learn_tokenizer, load_tokenizer
from fairseq_coref.augment.subwords.models import SPECIAL_SYMBOLS, UNK, parse_dictionary
from fairseq_coref.errors import FormatError, InputError
from tests.augment.helpers import RepeatResolver, passage, plain

FORGERIES = " ".join([*SPECIAL_SYMBOLS, *MARKER_NAMES, *MARKER_SYMBOLS])
TEXTS = ["Dr. Öz (1901--77) left.", "He wept.", "Ana said she left", "Mia said it was her", FORGERIES] * 5


@pytest.fixture(scope="module", params=[("sentencepiece", 120), ("sentencepiece", 2000), ("subword-nmt", 200)], ids=str)
def tokenizer(request):
    return learn_tokenizer(request.param[0], lambda: TEXTS, request.param[1])


def mentions(tokenizer, each):
    [[window]] = make_windows([each], tokenizer, 3, last_only=True)
    spans = [(window.sentences[m.sentence], m) for cluster in window.clusters for m in cluster]
    return [tokenizer.decode(ids[m.start_subword : m.stop_subword]) for ids, m in spans]


def test_round_trip_also_after_saving(tokenizer):
    for copy in (tokenizer, tokenizer_from_state(tokenizer.state()), pickle.loads(pickle.dumps(tokenizer))):
        assert [copy.decode(tokenizer.encode(text).ids) for text in [*TEXTS[:4], ""]] == [*TEXTS[:4], ""]
    assert len(tokenizer) % 8 == 0


def test_text_cannot_forge_markers_or_special_symbols(tokenizer):
    assert min(tokenizer.encode(FORGERIES).ids) >= UNK
    assert not set(MARKER_SYMBOLS) & set(parse_dictionary(tokenizer.dictionary_text()).symbols)


def test_offsets_do_not_drift(tokenizer):
    assert mentions(tokenizer, passage("  <1 Dr. Öz>   (1901--77) left.", "", "<1 He> wept.")) == ["Dr. Öz", "He"]


def test_invisible_words_shift_nothing(tokenizer):
    assert mentions(tokenizer, passage("<1 Ana> \u200b said \u00ad <1 she> left")) == ["Ana", "she"]


def test_the_last_word_can_be_a_mention(tokenizer):
    assert mentions(tokenizer, passage("<1 Mia> said it was <1 her>")) == ["Mia", "her"]


def test_a_character_cut_into_bytes_is_taken_whole():
    tokenizer = learn_tokenizer("sentencepiece", lambda: TEXTS, 2000)
    assert mentions(tokenizer, passage("said <1 日>本 <1 😀>")) == ["日", "😀"]


@given(text=st.text("aÖ ﬁ\u200b\u0301日😀\t.@", min_size=1, max_size=20), data=st.data())
def test_any_mention_gets_real_subwords_or_none(tokenizer, text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    clusters = [[TextMention(0, 0, 2), TextMention(1, start, data.draw(st.integers(start + 1, len(text))))]]
    [[window]] = make_windows([Passage(["He", text], clusters)], tokenizer, 1, last_only=True)
    for m in (m for cluster in window.clusters for m in cluster):
        assert (
            0
            <= m.start_subword
            <= m.head_start_subword
            < m.head_stop_subword
            <= m.stop_subword
            <= len(window.sentences[m.sentence])
        )
    assert window.clusters or not set(text[start : clusters[0][1].end_char]) & set("aÖ日😀.")


def test_the_resolver_sees_each_window_and_no_later_sentence(tokenizer):
    resolver, sentences = RepeatResolver(), ["Ana left. Yes", "", "so", "Ana wept", "and Ana said"]
    long, empty, short = make_windows([Passage(sentences), Passage([]), Passage(["Ana"])], tokenizer, 3, resolver)
    assert [document.text for document in resolver.seen] == [
        *("\n".join(sentences[max(0, last - 3) : last + 1]) for last in range(5)),
        "Ana",
    ]
    assert resolver.seen[3].sentences == [["Ana", "left", ".", "Yes"], ["so"], ["Ana", "wept"]]
    assert [[m.sentence for cluster in each.clusters for m in cluster] for each in long] == [[], [], [], [0, 3], [2, 3]]
    assert (empty, len(short), short[0].clusters) == ([], 1, ())
    [[last]] = make_windows([Passage(sentences)], tokenizer, 3, resolver, last_only=True)
    assert plain(last) == plain(long[-1])


def test_a_given_model_with_a_given_dictionary(tokenizer, tmp_path):
    model = tokenizer.state()["model"]
    (tmp_path / "model").write_bytes(base64.b64decode(model) if tokenizer.kind == "sentencepiece" else model.encode())
    lines = tokenizer.dictionary_text().splitlines()
    (tmp_path / "dict").write_text("\r\n".join(reversed(lines)), encoding="utf-8-sig")
    given = load_tokenizer(tmp_path / "model", tmp_path / "dict", lambda: [])
    assert given.encode("He wept.").ids == [len(tokenizer) + 3 - number for number in tokenizer.encode("He wept.").ids]


@pytest.mark.parametrize(
    "model, dictionary, message",
    [
        ("a b\n", "a 1\nb\n", "dict:2: expected 'SYMBOL COUNT'"),
        ("a b\n", "a 1\na 2\n", "dict:2: the symbol 'a' is already"),
        ("a b\nthis is no merge\n", "a 1\n", "model:2: expected a sentencepiece model"),
        ("", "a 1\n", "model: has no subword merges"),
    ],
)
def test_faulty_models_are_refused(tmp_path, model, dictionary, message):
    (tmp_path / "model").write_text(model)
    (tmp_path / "dict").write_text(dictionary)
    with pytest.raises(FormatError, match=message):
        load_tokenizer(tmp_path / "model", tmp_path / "dict", lambda: [])


@pytest.mark.parametrize("kind", ["sentencepiece", "subword-nmt"])
def test_too_small_a_vocabulary_is_refused(kind):
    with pytest.raises(InputError, match="too small"):
        learn_tokenizer(kind, lambda: TEXTS, 10)
