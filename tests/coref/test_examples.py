import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_coref.coref.batch import GROUP_PADDING, collate, fill_batches
from fairseq_coref.coref.subwords import cut_blocks
from fairseq_coref.documents import Entity, Mention
from tests.encoders import FAMILIES, document, save_encoder, story


@given(st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=12), min_size=1, max_size=12), st.integers(5, 40))
def test_blocks_fit_and_cut_only_sentences_that_fit_nowhere(sentences, capacity):
    word_subwords = np.concatenate(sentences)
    sentence_starts = np.cumsum([0, *map(len, sentences[:-1])])
    starts = cut_blocks(word_subwords, sentence_starts, capacity)
    assert all(0 < block.sum() <= capacity for block in np.split(word_subwords, starts[1:]))
    for start in set(starts) - set(sentence_starts):
        assert sum(sentences[np.searchsorted(sentence_starts, start) - 1]) > capacity


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("overlap", [False, True])
def test_every_word_keeps_a_position(build, family, overlap, tmp_path):
    _, featurizer, _ = build(save_encoder(tmp_path, family), segment_pieces=128, overlap_segments=overlap)
    words = ["Ana", "\u200b", "said", "\u00ad", "she", "", "ab." * 667, "[SEP]", "</s>", *["saw"] * 700]
    example = featurizer(document([words], [[(0, 0), (4, 4)]]))
    batch = collate([example], featurizer)
    assert len(example.word_subwords) == len(words)
    assert example.word_subwords.min() >= 1
    assert example.word_subwords[-1] == 1  # so the word was given its leading space
    assert example.mentions.tolist() == [[0, 0, 1], [4, 4, 1]]
    assert max(subwords for _, subwords in batch.group_shapes) <= 128
    assert all(view.tolist() == example.subword_ids.tolist() for view in batch.slot_ids[batch.subword_slots])
    assert len(featurizer.tokenizer.prefix) == len(featurizer.tokenizer.suffix) == 1
    assert featurizer.tokenizer.suffix[0] not in example.subword_ids


def test_short_texts_are_not_padded_to_a_long_one(build):
    _, featurizer, _ = build(segment_pieces=128)
    examples = [featurizer(each) for each in [story(0, scenes=1250), *map(story, range(200))]]
    batch = collate(examples, featurizer)
    assert len(batch.group_shapes) <= 4
    assert (~batch.slot_is_real).sum() <= GROUP_PADDING * len(batch.group_shapes)


def test_a_crop_keeps_the_mentions_inside_it(build):
    _, featurizer, _ = build(segment_pieces=8)
    whole = document(["Ana saw Tom .", "She saw him .", "He left ."], [[(0, 0), (4, 4)], [(2, 4), (6, 6), (8, 8)]])
    crop = featurizer(whole).crop(1, 1)
    assert crop.mentions.tolist() == [[0, 0, 1], [2, 2, 2]]
    assert crop.subword_ids.tolist() == featurizer(document(["She saw him ."])).subword_ids.tolist()


def test_a_discontinuous_mention_is_its_part_around_the_head_and_a_repeat_stays_in_its_first_entity(build):
    gapped = Mention(((0, 1), (6, 6)), head_word=6)
    entities = [Entity([gapped, Mention.span(3, 3)]), Entity([Mention.span(3, 3), Mention.span(4, 4)])]
    example = build()[1](document(["a " * 7]).with_entities(entities))
    assert example.mentions.tolist() == [[3, 3, 1], [4, 4, 2], [6, 6, 1]]


def test_batches_fill_up_and_an_oversized_document_stands_alone():
    assert list(fill_batches([3, 4, 20, 1, 1, 1], 8, 2)) == [slice(0, 2), slice(2, 3), slice(3, 5), slice(5, 6)]
