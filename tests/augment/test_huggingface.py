import pickle
from types import SimpleNamespace

import pytest
import transformers

from fairseq_coref.augment.subwords.huggingface import pretrained_tokenizers
from fairseq_coref.augment.subwords.language_tags import default_languages, language_settings
from fairseq_coref.errors import InputError
from tests import pretrained_kit as kit
from tests.encoders import save_encoder


@pytest.mark.parametrize("family", ["t5", "marian", "mbart", "mbart50", "nllb"])
def test_the_ids_are_the_tokenizers_own(family):
    source, target = pickle.loads(pickle.dumps(pretrained_tokenizers(kit.folder(family), "en", "de")))
    reference = kit.Reference(kit.folder(family), family)
    english, german = "We see the dog.", "Wir sehen den Hund."
    expected = reference.tokenizer(reference.prefix + english, text_target=german)
    for side, text, ids in ((source, english, expected["input_ids"]), (target, german, expected["labels"])):
        subwords = side.encode(text)
        assert [*side.before, *subwords.ids, side.eos_id, *side.after] == ids
        assert side.decode(ids[len(side.before) :]) == text
        assert {char for start, end in subwords.char_spans for char in text[start:end]} >= set(text) - {" "}
        assert set(side.encode("a </s> <pad> de_DE").ids) & side.special_ids <= {side.unknown_id}
        assert len(set(side.symbols)) == len(side) == reference.model.config.vocab_size


def test_the_saved_tokenizer_loads(tmp_path):
    source, _ = pretrained_tokenizers(kit.folder("marian"), "en", "de")
    source.save(tmp_path)
    assert transformers.AutoTokenizer.from_pretrained(tmp_path)("a dog")["input_ids"][:-1] == source.encode("a dog").ids


def test_a_model_that_cannot_translate_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot load"):
        pretrained_tokenizers(tmp_path, "en", "de")
    with pytest.raises(InputError, match="no encoder-decoder"):
        pretrained_tokenizers(save_encoder(tmp_path), "en", "de")
    with pytest.raises(InputError, match=r"translates en-de, but not en-fi$"):
        pretrained_tokenizers(kit.folder("t5"), "en", "fi")
    assert pretrained_tokenizers(kit.folder("t5"), "en", "fi", prefix="")[0].before == ()


@pytest.mark.parametrize(
    "code, tag", {"ar": "arb_Arab", "fa": "pes_Arab", "lv": "lvs_Latn", "sq": "als_Latn", "sw": "swh_Latn"}.items()
)
def test_a_language_finds_its_standard_variety(code, tag):
    tags = "eng_Latn arb_Arab arb_Latn arz_Arab pes_Arab prs_Arab lvs_Latn ltg_Latn als_Latn swh_Latn".split()
    tokenizer = SimpleNamespace(src_lang=None, lang_code_to_id=tags)
    assert language_settings("m", None, tokenizer, ("en", code), None)[0] == ("eng_Latn", tag)


def test_languages_find_their_tags():
    vocabulary = dict.fromkeys(["eng_Latn", "deu_Latn", "zho_Hans", "zho_Hant", "ace_Arab", "ace_Latn", "de"])
    tokenizer = SimpleNamespace(src_lang=None, get_vocab=lambda: vocabulary)
    assert language_settings("m", None, tokenizer, ("zh", "deu"), None) == (("zho_Hans", "deu_Latn"), "")
    for language, message in (("ace", "ace_Arab or ace_Latn"), ("fr", "no tag for the language 'fr'")):
        with pytest.raises(InputError, match=message):
            language_settings("m", None, tokenizer, ("en", language), None)


@pytest.mark.parametrize(
    "stated, expected",
    [
        ({"source_lang": "en", "target_lang": "fr"}, ("en", "fr")),
        ({"source_lang": "fin", "target_lang": "eng"}, ("fi", "en")),
        ({"source_lang": "ROMANCE", "target_lang": "en"}, ("mul", "en")),
        ({"src_lang": "en_XX", "tgt_lang": "ro_RO", "lang_code_to_id": ["en_XX", "ro_RO"]}, ("en", "ro")),
        ({}, ("en", "de")),
    ],
)
def test_a_model_states_its_own_languages(stated, expected):
    assert default_languages(None, SimpleNamespace(**stated)) == expected


@pytest.mark.parametrize("family", ["t5", "marian", "nllb"])
def test_an_unknown_subword_leaves_a_mark(family):
    _, target = pretrained_tokenizers(kit.folder(family), "en", "de")
    assert target.decode(target.encode("der Hu☃nd").ids) == "der Hu\ufffdnd"
