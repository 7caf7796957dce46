"""The settings of the two recurrent models. The defaults are the papers'."""

from dataclasses import dataclass

from fairseq_coref.coref.config import NetworkConfig, setting, unused, with_default


@dataclass(frozen=True)
class E2eConfig(NetworkConfig):
    segment_pieces: int = unused("segment_pieces")
    overlap_segments: bool = unused("overlap_segments")
    encoder_dropout: float | None = unused("encoder_dropout")
    encoder_attention_dropout: float | None = unused("encoder_attention_dropout")
    natural_spacing: bool = unused("natural_spacing")
    mark_capitals: bool = unused("mark_capitals")
    standardize: bool = unused("standardize")
    lora_rank: int = unused("lora_rank")
    lora_layers: int = unused("lora_layers")
    guidelines: str = unused("guidelines")
    zeros: str = unused("zeros")
    discontinuous: str = unused("discontinuous")
    nearest_antecedents: int = unused("nearest_antecedents")
    guided_antecedents: bool = unused("guided_antecedents")
    max_span_words: int = with_default(NetworkConfig, "max_span_words", 10)
    max_antecedents: int = with_default(NetworkConfig, "max_antecedents", 250)
    coarse_to_fine: bool = with_default(NetworkConfig, "coarse_to_fine", False)
    segment_distance: bool = with_default(NetworkConfig, "segment_distance", False)
    scorer_dim: int = with_default(NetworkConfig, "scorer_dim", 150)
    scorer_layers: int = with_default(NetworkConfig, "scorer_layers", 2)
    dropout: float = with_default(NetworkConfig, "dropout", 0.2)
    character_dim: int = setting(8, "size of a character's embedding", 1, 1024, shapes=True)
    character_filters: int = setting(50, "filters of each of the widths 3, 4 and 5", 1, 4096, shapes=True)
    lstm_dim: int = setting(200, "size of the LSTM's state in each direction", 1, 8192, shapes=True)
    lstm_layers: int = setting(1, "layers of the LSTM; those above the first have highway gates", 1, 16, shapes=True)
    lstm_dropout: float = setting(0.2, "dropout on the LSTM's states and outputs", 0, 1)
    word_dropout: float = setting(0.5, "dropout on the LSTM's inputs and on what the attended head sums", 0, 1)


@dataclass(frozen=True)
class C2fConfig(E2eConfig):
    segment_pieces: int = with_default(NetworkConfig, "segment_pieces", 256)
    max_span_words: int = with_default(E2eConfig, "max_span_words", 30)
    max_antecedents: int = with_default(E2eConfig, "max_antecedents", 50)
    coarse_to_fine: bool = with_default(E2eConfig, "coarse_to_fine", True)
    refinements: int = with_default(E2eConfig, "refinements", 1)
    lstm_layers: int = with_default(E2eConfig, "lstm_layers", 3)
    lstm_dropout: float = with_default(E2eConfig, "lstm_dropout", 0.4)
    layer_cache: str = setting("", "an HDF5 file of contextual layers, such as ELMo's, in place of an encoder")
