"""Saves an untrained model of F-coref's shape, for the benchmark. Run it in fastcoref's environment.

It links nothing, which spares fastcoref the building of clusters: trained weights would only make it slower.
"""

import argparse

import torch
from fastcoref.coref_models.modeling_fcoref import FCorefModel
from transformers import AutoConfig, AutoModel, AutoTokenizer

ENCODER = "distilbert/distilroberta-base"
HEAD = {"max_span_length": 30, "top_lambda": 0.25, "ffnn_size": 1024, "dropout_prob": 0.3, "max_segment_len": 512}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out")
    out = parser.parse_args().out
    config = AutoConfig.from_pretrained(ENCODER)
    config.coref_head = HEAD | {"max_doc_len": None}
    model = FCorefModel(config)
    model.base_model.load_state_dict(AutoModel.from_pretrained(ENCODER).state_dict())
    with torch.no_grad():
        model.mention_start_classifier.bias.fill_(-1000)
    model.save_pretrained(out)
    AutoTokenizer.from_pretrained(ENCODER, add_prefix_space=True).save_pretrained(out)


if __name__ == "__main__":
    main()
