"""The models: each is a config, and a choice of parts for the one network. Users can register their own."""

import importlib.util
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairseq_coref.coref.antecedents import AntecedentScorer
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.encoder import TransformerEncoder, WordEncoder
from fairseq_coref.coref.examples import Featurizer
from fairseq_coref.coref.recurrent.config import C2fConfig, E2eConfig
from fairseq_coref.coref.recurrent.encoder import RecurrentEncoder
from fairseq_coref.coref.recurrent.featurizer import WordFeaturizer
from fairseq_coref.coref.spans import SpanProposer
from fairseq_coref.coref.start_end.config import S2eConfig
from fairseq_coref.coref.start_end.featurizer import SubwordFeaturizer
from fairseq_coref.coref.start_end.head import StartEndLinker, StartEndProposer
from fairseq_coref.coref.transformer import EncoderFiles
from fairseq_coref.errors import FormatError, InputError

USER_DIR_VARIABLE = "FAIRSEQ_COREF_USER_DIR"


class Architecture:
    """`coref_bert`. Another model overrides what differs. `cfg` is an instance of its `config`."""

    config: type[NetworkConfig] = NetworkConfig

    @property
    def reads_last_layer(self) -> bool:
        """Whether its encoder asks nothing else of a transformer. Another encoder may rely on all of transformers."""
        return type(self).build_encoder is Architecture.build_encoder

    def build_encoder(self, cfg: Any, transformer: Any, lexicon: Any) -> WordEncoder:
        return TransformerEncoder(transformer, cfg)

    def build_head(self, cfg: Any, encoder: WordEncoder) -> tuple[Any, Any]:
        """A proposer that is called like `SpanProposer`, and a linker that is called like `AntecedentScorer`."""
        proposer = SpanProposer(encoder.dim, encoder.content_dim, cfg)
        return proposer, AntecedentScorer(proposer.dim, cfg)

    def build_featurizer(self, cfg: Any, files: EncoderFiles | None, genres: list[str], lexicon: Any) -> Featurizer:
        return Featurizer(files, cfg, genres)


class E2e(Architecture):
    config = E2eConfig

    def build_encoder(self, cfg: Any, transformer: Any, lexicon: Any) -> WordEncoder:
        return RecurrentEncoder(lexicon, transformer, cfg)

    def build_featurizer(self, cfg: Any, files: EncoderFiles | None, genres: list[str], lexicon: Any) -> Featurizer:
        return WordFeaturizer(files, cfg, genres, lexicon)


class C2f(E2e):
    config = C2fConfig


class S2e(Architecture):
    config = S2eConfig

    def build_head(self, cfg: Any, encoder: WordEncoder) -> tuple[Any, Any]:
        return StartEndProposer(encoder.dim, cfg), StartEndLinker(encoder.dim, cfg)

    def build_featurizer(self, cfg: Any, files: EncoderFiles | None, genres: list[str], lexicon: Any) -> Featurizer:
        return SubwordFeaturizer(files, cfg) if files and cfg.counts_subwords else Featurizer(files, cfg, genres)


ARCHITECTURES = {"coref_bert": Architecture(), "coref_c2f": C2f(), "coref_e2e": E2e(), "coref_s2e": S2e()}
LISTENERS: list[Callable[[str], None]] = []  # told the name of each new architecture; the plugin makes it an --arch


def register_architecture(name: str, architecture: Architecture) -> None:
    """Make it known to `fairseq-train --arch` and to all that loads a resolver."""
    if name in ARCHITECTURES:
        raise InputError(f"there is already an architecture {name!r}; give yours another name")
    ARCHITECTURES[name] = architecture
    for listener in LISTENERS:
        listener(name)


def find_architecture(name: str) -> Architecture:
    """For a name that is not registered, import the folder that the user has named. A checkpoint cannot name one."""
    if name not in ARCHITECTURES and (folder := os.environ.get(USER_DIR_VARIABLE)):
        _import_folder(Path(folder).expanduser().resolve())
    if name not in ARCHITECTURES:
        advice = f"name the --user-dir that registers it in the variable {USER_DIR_VARIABLE}, or upgrade fairseq_coref"
        raise InputError(f"the architecture {name!r} is unknown; {advice}")
    return ARCHITECTURES[name]


def _import_folder(folder: Path) -> None:
    """As a package of the folder's name, which is what fairseq makes of a --user-dir."""
    path = folder / "__init__.py"
    if folder.name in sys.modules:
        if str(folder) in map(os.path.realpath, getattr(sys.modules[folder.name], "__path__", ())):
            return
        raise FormatError(folder, None, "another module of this name is already imported; rename the folder")
    spec: Any = importlib.util.spec_from_file_location(folder.name, path)
    sys.modules[folder.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(sys.modules[folder.name])
    except Exception as error:
        del sys.modules[folder.name]
        raise FormatError(path, None, f"cannot be imported for {USER_DIR_VARIABLE}: {error}") from error
