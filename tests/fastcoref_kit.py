"""A tiny folder in the layout that fastcoref saves, and its model computed plainly from the paper's equations."""

import json

import torch
import transformers
from safetensors.torch import load_file, save_file
from torch.nn import functional

from tests.encoders import save_encoder

DIM, WIDTH, SHARE, SEGMENT = 12, 4, 0.4, 16
SIDES = {"s": "start", "e": "end"}


def save_fastcoref(folder, family="bert", pickled=False):
    """Random weights, large enough for many links."""
    save_encoder(folder, family, dropout=0.0)
    prefix = family.removeprefix("xlm-")
    weights = {f"{prefix}.{name}": weight for name, weight in load_file(folder / "model.safetensors").items()}
    weights = {name: weight + 0.3 * torch.randn_like(weight) for name, weight in weights.items()}
    shapes = {f"mention_{side}_classifier": (1, DIM) for side in SIDES.values()}
    shapes |= {f"antecedent_{a}2{b}_classifier": (DIM, DIM) for a in SIDES for b in SIDES}
    shapes["mention_s2e_classifier"] = (DIM, DIM)
    for role in ("start_mention", "end_mention", "start_coref", "end_coref"):
        shapes |= {f"{role}_mlp.dense": (DIM, 16), f"{role}_mlp.layer_norm": (DIM,)}
    for name, shape in shapes.items():
        weights[f"{name}.weight"], weights[f"{name}.bias"] = 0.6 * torch.randn(shape), 0.1 * torch.randn(shape[0])
    (folder / "model.safetensors").unlink()
    if pickled:  # as transformers 4.11 saved biu-nlp/f-coref
        position_ids = {f"{prefix}.embeddings.position_ids": torch.arange(130)[None]}
        torch.save(weights | position_ids, folder / "pytorch_model.bin")
    else:
        save_file(weights, folder / "model.safetensors")
    head = {"max_span_length": WIDTH, "top_lambda": SHARE, "ffnn_size": DIM, "max_segment_len": SEGMENT}
    edit_config(folder, architectures=["FCorefModel"], coref_head=head | {"dropout_prob": 0.3})
    return folder


def edit_config(folder, **entries):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | entries))


class Plain:
    """One span and one pair at a time. It shares nothing with the package."""

    def __init__(self, folder):
        pickled = folder / "pytorch_model.bin"
        self.weights = torch.load(pickled) if pickled.exists() else load_file(folder / "model.safetensors")
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
        self.encoder = transformers.AutoModel.from_pretrained(folder).eval()

    def scores(self, starts, ends, candidates, count):
        """The mention scores of the best `count` candidates, and the score of every link between them."""
        start, end = self._role("start_mention", starts), self._role("end_mention", ends)
        mentions = {
            (first, last): self._layer("mention_start_classifier", start[first])[0]
            + self._layer("mention_end_classifier", end[last])[0]
            + self._layer("mention_s2e_classifier", start[first]) @ end[last]
            for first, last in candidates
        }
        kept = sorted(sorted(mentions, key=lambda span: -mentions[span].item())[:count])
        vectors = {"s": self._role("start_coref", starts), "e": self._role("end_coref", ends)}

        def link(span, antecedent):
            return sum(
                self._layer(f"antecedent_{a}2{b}_classifier", vectors[a][own]) @ vectors[b][other]
                for a, own in zip("se", span, strict=True)
                for b, other in zip("se", antecedent, strict=True)
            )

        links = {(i, j): mentions[i] + mentions[j] + link(i, j) for i in kept for j in kept if j < i}
        return {span: mentions[span] for span in kept}, links

    @torch.no_grad()
    def clusters(self, words):
        """As fastcoref cuts segments and spans. A span of words stays in its first cluster."""
        encoding = self.tokenizer(words, is_split_into_words=True)
        ids, subword_word = torch.tensor(encoding.input_ids), encoding.word_ids()
        states = torch.cat([self.encoder(segment[None]).last_hidden_state[0] for segment in ids.split(SEGMENT)])
        candidates = [(first, last) for first in range(len(ids)) for last in range(first, min(first + WIDTH, len(ids)))]
        spans, links = self.scores(states, states, candidates, int(SHARE * len(ids)))
        root = {}
        for span in spans:
            _, antecedent = max([(0, span), *((links[span, j].item(), j) for j in spans if j < span)])
            root[span] = root.get(antecedent, span)
        linked = {root[span] for span in spans if root[span] != span}
        cluster_of = {}
        for first, last in spans:
            if root[first, last] in linked and None not in (place := (subword_word[first], subword_word[last])):
                cluster_of.setdefault(place, root[first, last])
        clusters = (sorted(place for place in cluster_of if cluster_of[place] == each) for each in linked)
        return sorted(cluster for cluster in clusters if len(cluster) > 1)

    def _layer(self, name, values):
        return self.weights[f"{name}.weight"] @ values + self.weights[f"{name}.bias"]

    def _role(self, role, states):
        hidden = functional.gelu(torch.stack([self._layer(f"{role}_mlp.dense", state) for state in states]))
        gain, bias = (self.weights[f"{role}_mlp.layer_norm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(hidden, (DIM,), gain, bias, self.encoder.config.layer_norm_eps)
