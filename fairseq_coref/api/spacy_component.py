"""The spaCy component `fairseq_coref`.

spaCy imports this module for every pipeline that it makes, ours or not, so all that is slow waits until it is used.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import load_config, minibatch

from fairseq_coref.pretrained.names import DEFAULT_RESOLVER, public_name

if TYPE_CHECKING:
    from fairseq_coref.api.resolver import Resolver
    from fairseq_coref.api.results import Result

_PREFIX = "coref_clusters"
_CONFIG = "config.cfg"


@Language.factory(
    "fairseq_coref",
    assigns=["doc.spans"],
    default_config={
        "model": DEFAULT_RESOLVER,
        "span_cluster_prefix": _PREFIX,
        "device": None,
        "precision": None,
        "options": {},
    },
)
def make_component(nlp, name, model, span_cluster_prefix, device, precision, options):  # type: ignore[no-untyped-def]
    """spaCy would check the config against annotations, and so refuse a `Path`."""
    return CorefComponent(model, span_cluster_prefix, {"device": device, "precision": precision}, options)


class CorefComponent:
    """Puts each entity into `doc.spans`, as `coref_clusters_1`, `coref_clusters_2` and so on.

    A `Doc` has no place for a zero, so none is sought. A discontinuous mention's span is the part with its head.
    """

    def __init__(self, model: str | Path, prefix: str, loading: dict[str, Any], options: dict[str, Any]) -> None:
        self._model, self._prefix, self._loading, self._options = model, prefix, loading, options
        self._resolver: Resolver | None = None

    @property
    def resolver(self) -> Resolver:
        """Loaded at first use: `spacy.load` makes the component before it says where the saved model lies."""
        if self._resolver is None:
            from fairseq_coref.api.resolver import Resolver

            self._resolver = Resolver.load(self._model, **self._loading)
        return self._resolver

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        from fairseq_coref.api._spacy_docs import to_document

        for batch in minibatch(docs, size=batch_size):
            results = self.resolver([to_document(doc) for doc in batch], **self._options | {"zeros": False})
            for doc, result in zip(batch, results, strict=True):
                self._annotate(doc, result)
                yield doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """The saved pipeline holds the model, so it loads where the first one's files are not."""
        from fairseq_coref.api.export.folders import export

        export(self._model, path, overwrite=True)
        config, entry = _saved_config(Path(path))
        if "model" in entry:  # spaCy has written the path that we were given, which may be private
            entry["model"] = public_name(str(entry["model"]))
            config.to_disk(Path(path).with_name(_CONFIG), interpolate=False)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> CorefComponent:
        """The saved model, unless the `config` of `spacy.load` names another."""
        if str(_saved_config(Path(path))[1].get("model", self._model)) == str(self._model):
            self._model, self._resolver = Path(path).resolve(), None
        return self

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_resolver": None}

    def _annotate(self, doc: Doc, result: Result) -> None:
        from fairseq_coref.api._spacy_docs import to_group

        for key in _cluster_keys(doc, self._prefix):
            del doc.spans[key]
        for number in range(len(result.entities)):
            key = f"{self._prefix}_{number + 1}"
            doc.spans[key] = to_group(doc, key, result, number)
        anaphors = [(each.start_char, each.antecedent_probability) for each in result.pronouns]
        doc.user_data[f"{self._prefix}_anaphors"] = anaphors


def result_of(doc: Doc, span_cluster_prefix: str = _PREFIX) -> Result:
    """The clusters in `doc.spans` as a `Result`. It is made anew each time, so a `Doc` holds only plain data."""
    from fairseq_coref.api._spacy_docs import to_result

    groups = [doc.spans[key] for key in _cluster_keys(doc, span_cluster_prefix)]
    return to_result(doc, groups, doc.user_data.get(f"{span_cluster_prefix}_anaphors", ()))


def _saved_config(component: Path) -> tuple[Any, dict[str, Any]]:
    """The config of the pipeline that holds the component's folder, and the component's part of it."""
    file = component.with_name(_CONFIG)
    config = load_config(file, interpolate=False) if file.is_file() else {}
    return config, config.get("components", {}).get(component.name, {})


def _cluster_keys(doc: Doc, prefix: str) -> list[str]:
    return [key for key in doc.spans if key.startswith(f"{prefix}_") and key[len(prefix) + 1 :].isdigit()]


if not Doc.has_extension("coref"):
    Doc.set_extension("coref", getter=result_of)
