import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from fairseq_coref.coref.adapters import add_adapters, is_adapter, merge_adapters
from fairseq_coref.coref.subwords import SubwordTokenizer, spell
from fairseq_coref.errors import InputError
from tests.encoders import save_encoder


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "deberta-v2"])
def test_adapters_start_as_nothing_and_merge_into_the_same_function(family, tmp_path):
    encoder = transformers.AutoModel.from_pretrained(save_encoder(tmp_path, family)).eval()
    ids, names = torch.tensor([[5, 9, 7, 12]]), set(encoder.state_dict())
    before = encoder(ids)[0]
    add_adapters(encoder, rank=2, top_layers=1)
    added = set(encoder.state_dict()) - names
    assert len(added) >= 12 and all(is_adapter(name) and ".1." in name for name in added)
    torch.testing.assert_close(encoder(ids)[0], before)
    for name in added:
        torch.nn.init.normal_(encoder.get_parameter(name), std=0.05)
    adapted = encoder(ids)[0]
    assert (adapted - before).abs().max() > 0.01
    merge_adapters(encoder)
    assert set(encoder.state_dict()) == names
    torch.testing.assert_close(encoder(ids)[0], adapted, atol=1e-5, rtol=1e-4)


def test_more_layers_than_the_encoder_has_are_refused(tiny_encoder):
    with pytest.raises(InputError, match="--lora-layers 3: the encoder has 2"):
        add_adapters(transformers.AutoModel.from_pretrained(tiny_encoder), rank=2, top_layers=3)


@pytest.mark.parametrize(
    "words, text",
    [
        ("Ana 's dog did n't bark , she said .", " Ana's dog didn't bark, she said."),
        ('He said " no " ( twice ) .', ' He said "no" (twice).'),
        ("“ A well - known fox , ” for $ 5", ' "A well-known fox," for $5'),
        ("L' homme dit qu' il l' a vu : ¿ no ?", " L'homme dit qu'il l'a vu: ¿no?"),
        ("他 很 喜欢 它 。", " 他很喜欢它。"),
    ],
)
def test_words_are_spelled_as_running_text(words, text):
    assert "".join(spell(words.split(), [0])) == text


def test_sentencepiece_gets_no_space_where_the_text_has_none():
    pieces = ["<unk>", "▁", "▁a", "▁fox", "fox", ",", "(", "¶"]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=0))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    ids, counts = SubwordTokenizer(backend.to_str(), 0).split(spell(["a", "fox", ",", "(", "fox"], [0]), 9, space="")
    assert [pieces[each] for each in ids] == ["▁a", "▁fox", ",", "▁", "(", "fox"]
    assert counts.tolist() == [1, 1, 1, 2, 1]
