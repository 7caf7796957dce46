import pytest
import torch

from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.transformer import fetch_encoder_files, freeze

TINY = {"scorer_dim": 8, "feature_dim": 4, "max_span_words": 4, "segment_pieces": 24, "max_antecedents": 5}


@pytest.fixture
def build(tiny_encoder):
    """Makes a network in which no weight is zero, its featurizer and its config."""

    def build(encoder=tiny_encoder, **settings):
        cfg = NetworkConfig(**TINY | settings)
        spec = ModelSpec("coref_bert", cfg, fetch_encoder_files(str(encoder)), genres=["news", "chat"])
        torch.manual_seed(1)
        network = spec.build_network(str(encoder)).eval()
        freeze(network.encoder.transformer, embeddings=False, layers=0)
        with torch.no_grad():
            for weight in network.parameters():
                weight += 0.1 * torch.randn_like(weight)
            network.proposer.scorer.last.bias.zero_()
        return network, spec.build_featurizer(), cfg

    return build
