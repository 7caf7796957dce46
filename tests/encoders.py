"""Tiny encoders of each family with random weights, and small corpora to train them on."""

import random
import string
from dataclasses import replace

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.documents.document import EmptyNode

FAMILIES = ["bert", "distilbert", "roberta", "xlm-roberta", "electra", "deberta-v2"]
WOMEN, MEN, THINGS = ["Ana", "Mia", "Eva"], ["Tom", "Kim", "Bob"], ["fox", "owl", "box"]
WORDS = [
    *WOMEN,
    *MEN,
    *THINGS,
    "She",
    "He",
    "she",
    "he",
    "it",
    "her",
    "him",
    "saw",
    "said",
    "ran",
    "left",
    "a",
    "A",
    ".",
]
LETTERS = string.ascii_letters + ".,"


def save_encoder(folder, family="bert", dropout=0.1):
    tokenizer = _tokenizer(family)
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 130}
    sizes |= {"intermediate_size": 32, "hidden_dim": 32, "embedding_size": 8, "pooler_hidden_size": 16}
    sizes |= {name: dropout for name, value in config.to_dict().items() if "dropout" in name and value is not None}
    config.update({name: value for name, value in sizes.items() if hasattr(config, name)})
    if family == "deberta-v2":  # as in DeBERTa-v3
        config.update({"relative_attention": True, "position_biased_input": False, "pos_att_type": ["p2c", "c2p"]})
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def _tokenizer(family):
    def numbered(subwords):
        return {subword: number for number, subword in enumerate(dict.fromkeys(subwords))}

    if family == "roberta":
        subwords = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet()), "Ġs", "Ġsa", "Ġsaw"]
        return transformers.RobertaTokenizer(vocab=numbered(subwords), merges=[("Ġ", "s"), ("Ġs", "a"), ("Ġsa", "w")])
    unigrams = [("▁", -3.0), *((f"▁{word}", -1.0) for word in WORDS), *((letter, -4.0) for letter in LETTERS)]
    if family == "xlm-roberta":
        specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        return transformers.XLMRobertaTokenizer(vocab=[*((subword, 0.0) for subword in specials), *unigrams])
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    if family == "deberta-v2":
        return transformers.DebertaV2Tokenizer(vocab=[*((subword, 0.0) for subword in specials), *unigrams])
    subwords = [*specials, *WORDS, *LETTERS, *(f"##{letter}" for letter in LETTERS)]
    return transformers.BertTokenizer(vocab=numbered(subwords), do_lower_case=False)


def document(sentences, clusters=(), name="doc", **more):
    """From sentences as strings or lists of words, and clusters of (first word, last word)."""
    sentences = [sentence.split() if isinstance(sentence, str) else sentence for sentence in sentences]
    starts = [sum(map(len, sentences[:index])) for index in range(len(sentences))]
    entities = [Entity([Mention.span(*span) for span in cluster]) for cluster in clusters]
    return Document(name, [word for sentence in sentences for word in sentence], starts, entities, **more)


def clusters_of(resolved):
    return sorted([(m.first_word, m.last_word) for m in entity.mentions] for entity in resolved.entities)


def story(seed, scenes=1, **more):
    """Each scene has 12 words: "Ana saw Tom . She saw a fox . He left ." """
    rng = random.Random(seed)
    sentences, her, him = [], [], []
    woman, man = rng.choice(WOMEN), rng.choice(MEN)
    for start in range(0, 12 * scenes, 12):
        order = rng.choice([1, -1])
        first, second = [(woman, her), (man, him)][::order]
        third, fourth = [("She", her), ("He", him)][:: rng.choice([1, -1])]
        sentences += [
            f"{first[0]} saw {second[0]} .",
            f"{third[0]} saw a {rng.choice(THINGS)} .",
            f"{fourth[0]} left .",
        ]
        for (_, chain), word in zip([first, second, third, fourth], [0, 2, 4, 9], strict=True):
            chain.append((start + word, start + word))
    return document(sentences, [her, him], name=f"story{seed}", **more)


def story_with_zeros(seed, scenes=1):
    """A story in which each "left" has lost its subject: "Ana saw Tom . She saw a fox . _ left ." """
    told = story(seed, scenes)
    nodes = {word: EmptyNode("0.1", (("1", "nsubj"),)) for word in range(9, 12 * scenes, 12)}
    words = ["_" if index in nodes else word for index, word in enumerate(told.words)]
    return replace(told, words=words, empty_words=frozenset(nodes), empty_nodes=nodes)


def story_with_parts(seed, scenes=1):
    """Each scene has 20 words, of which the first eight share a noun among three mentions.

    "She saw Ana Tom , Mia box . Tom box left . Ana box left . Mia box left ."
    """
    rng = random.Random(seed)
    sentences, entities = [], []
    for start in range(0, 20 * scenes, 20):
        owners, thing = rng.sample(WOMEN + MEN, 3), rng.choice(THINGS)
        order = rng.sample(range(3), 3)
        sentences += ["She saw {} {} , {} {} .".format(*owners, thing), *(f"{owners[n]} {thing} left ." for n in order)]
        firsts = [((2, 2), (6, 6)), ((3, 3), (6, 6)), ((5, 6),)]
        for place, owner in zip(range(start + 8, start + 20, 4), order, strict=True):
            parts = tuple((start + first, start + last) for first, last in firsts[owner])
            entities.append(Entity([Mention(parts), Mention.span(place, place + 1)]))
    return document(sentences, name=f"story{seed}").with_entities(sorted(entities, key=lambda each: each.mentions))
