import argparse
from collections import Counter

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_coref.api.translator import Passage, Translator
from fairseq_coref.augment import TextMention
from fairseq_coref.documents import Entity, Mention
from fairseq_coref.errors import InputError
from tests import translation_kit as kit

STORY = ["We see the dog.", "We wait.", "Nobody comes.", "We laugh.", "It is red."]
GERMAN = ["Wir sehen den Hund.", "Wir warten.", "Niemand kommt.", "Wir lachen."]
CANDIDATES = ["Er ist rot und wir sehen den Hund.", "Er.", "Sie ist rot."]
WITH_CONTEXT = ["concatenated", "cadec"]


def scores(name, passage, context, candidates=CANDIDATES):
    return kit.translator(name).score_last([passage], [context], [candidates])[0]


@pytest.mark.parametrize(
    "name, expected",
    [
        ("plain", (0, False, False)),
        ("marked", (3, False, True)),
        ("concatenated", (2, True, False)),
        ("cadec", (3, True, False)),
        ("cadec_marked", (3, True, True)),
    ],
)
def test_it_says_what_it_reads(name, expected):
    translator = kit.translator(name)
    assert (translator.context, translator.uses_target_context, translator.needs_clusters) == expected


@pytest.mark.parametrize("name", WITH_CONTEXT)
@settings(max_examples=8)
@given(st.lists(st.lists(st.sampled_from([*STORY, "", " ", "</s> <s> <pad>"]), max_size=5), max_size=3))
def test_documents_stay_aligned_and_apart(name, documents):
    translator = kit.translator(name)
    together = list(translator.translate(documents))
    assert together == [next(translator.translate([document])) for document in documents]
    for document, translation in zip(documents, together, strict=True):
        assert all(text == "" for source, text in zip(document, translation, strict=True) if not source.strip())


def test_a_first_sentence_is_the_bases():
    assert scores("cadec", STORY[-1:], []) == pytest.approx(scores("plain", STORY[-1:], []), abs=1e-4)
    firsts = [[sentence] for sentence in STORY]
    assert list(kit.translator("cadec").translate(firsts)) == list(kit.translator("plain").translate(firsts))


@pytest.mark.parametrize("name", WITH_CONTEXT)
def test_context_is_its_own_final_translations(name, monkeypatch):
    translator, seen = kit.translator(name), {}
    encode, decode = translator._engine.backend.decoding.encode, translator._spec.vocabulary.target_tokenizer.decode

    def watch(examples):
        seen.update({example.id: [decode(ids) for ids in example.target_context] for example in examples})
        return encode(examples)

    monkeypatch.setattr(translator._engine.backend.decoding, "encode", watch)
    (translation,) = translator.translate([STORY])
    assert seen == {place: translation[max(0, place - translator.context) : place] for place in range(len(STORY))}


@pytest.mark.parametrize("max_tokens", [1, 4096])
def test_each_sentence_is_encoded_once(max_tokens):
    translator, encoded = kit.translator("cadec", max_tokens=max_tokens), Counter()

    def count(module, args, kwargs):
        encoded.update(tuple(row[row != 1].tolist()) for row in kwargs["src_tokens"])

    with translator._engine.backend.decoding.models[0].base.model.encoder.register_forward_pre_hook(
        count, with_kwargs=True
    ):
        list(translator.translate([STORY]))
    assert list(encoded.values()) == [1] * len(STORY)


@pytest.mark.parametrize("name", ["plain", *WITH_CONTEXT])
def test_scores_come_in_order_and_ignore_the_other_candidates(name):
    together = scores(name, STORY, GERMAN)
    assert together == pytest.approx([scores(name, STORY, GERMAN, [each])[0] for each in CANDIDATES], abs=1e-4)
    assert len(set(together)) == 3 and min(together) > 0


def test_the_draft_never_sees_the_candidate(monkeypatch):
    translator, read = kit.translator("cadec"), set()
    base, decode = (
        translator._engine.backend.decoding.models[0].base,
        translator._spec.vocabulary.target_tokenizer.decode,
    )
    original = base.read

    def watch(translations, *source):
        read.update(map(decode, translations))
        return original(translations, *source)

    monkeypatch.setattr(base, "read", watch)
    scores("cadec", STORY, GERMAN, ["Hund Hund Hund.", "Katze!"])
    assert read == {*GERMAN[1:], *kit.translator("plain").translate_last([STORY])}


def test_passages_never_continue_each_other():
    translator, passages = kit.translator("cadec", max_tokens=1), [STORY, STORY[::-1], STORY[1:]]
    assert translator.translate_last(passages) == [translator.translate_last([each])[0] for each in passages]


def test_equal_candidates_tie_and_groups_may_differ_in_size():
    groups = [["Er.", "Sie ist rot.", "Er."], [], [""]]
    result = kit.translator("cadec").score_last([STORY] * 3, None, groups)
    assert [len(each) for each in result] == [3, 0, 1]
    assert result[0][0] == result[0][2]


@pytest.mark.parametrize("name", WITH_CONTEXT)
def test_missing_target_context_is_translated_without_context(name):
    made = kit.translator(name).translate_last([[sentence] for sentence in STORY[:3]])
    assert scores(name, STORY, GERMAN[3:]) == pytest.approx(scores(name, STORY, [*made, GERMAN[3]]), abs=1e-4)
    assert scores(name, STORY, GERMAN) != scores(name, STORY, [*GERMAN[:3], "Die Katze ist hier."])
    assert scores(name, STORY, GERMAN) == scores(name, STORY[1:], GERMAN[1:])  # beyond the window


@pytest.mark.parametrize("name", ["marked", "cadec_marked"])
def test_a_resolvers_clusters_reach_the_model(name):
    class FirstAndLastSubject:
        def resolve(self, documents, zeros):
            for document in documents:
                yield document.with_entities([Entity([Mention.span(2, 3), Mention.span(5, 5)])])

    sentences = [STORY[0], STORY[-1]]
    translator = Translator.load(kit.model(name), resolver=FirstAndLastSubject(), beam=2)
    resolved = translator.score_last([sentences], None, [CANDIDATES])[0]
    assert resolved == scores(name, Passage(sentences, [[TextMention(0, 7, 14), TextMention(1, 0, 2)]]), [])
    assert resolved != scores(name, Passage(sentences, []), [])


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_half_precision_is_close(precision):
    half = kit.translator("cadec", precision=precision).score_last([STORY], [GERMAN], [CANDIDATES])[0]
    assert half == pytest.approx(scores("cadec", STORY, GERMAN), rel=0.05)


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda: next(kit.translator("marked").translate([STORY])), InputError, "give it a resolver"),
        (lambda: next(kit.translator("plain").translate(STORY)), TypeError, "a list of sentences"),
        (lambda: next(kit.translator("plain").translate([["", "it " * 2000]])), InputError, "sentence 2 of document 1"),
        (lambda: kit.translator("plain").score_last([STORY], None, []), InputError, "1 passages, but 0 lists"),
        (lambda: kit.translator("plain").translate_last([[]]), InputError, "passage 1 has no sentence"),
        (lambda: Translator.load(kit.model("stock")), InputError, "a stock checkpoint has no subwords"),
        (lambda: Translator.load(kit.model("plain").parent), InputError, "is a folder"),
        (lambda: Translator.load("any.pt", length_penalty=float("nan")), InputError, "must be a finite number"),
        (lambda: Translator.load(kit.model("plain"), device="abacus"), InputError, "cannot use the device abacus"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda saved: saved["model"].pop("decoder.layers.0.fc1.bias"), "decoder.layers.0.fc1.bias"),
        (lambda saved: saved["task_state"]["coref_translation"].update(version=99), "has format 99"),
        (lambda saved: saved.update(extra=argparse.ArgumentParser), "without running code"),
        (lambda saved: saved.clear(), "is not a fairseq checkpoint"),
    ],
)
def test_damaged_checkpoints(damage, message, tmp_path):
    saved = torch.load(kit.model("cadec"))
    damage(saved)
    torch.save(saved, tmp_path / "model.pt")
    with pytest.raises(InputError, match=message):
        Translator.load(tmp_path / "model.pt")
