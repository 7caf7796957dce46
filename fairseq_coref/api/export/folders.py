"""Writing a model as a folder to share."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fairseq_coref._importing import root_logger_kept
from fairseq_coref.api.export.calibration import calibrate
from fairseq_coref.api.export.model_card import model_card
from fairseq_coref.api.functions import score
from fairseq_coref.api.resolver import Resolver
from fairseq_coref.coref.storage.base_encoder import BaseEncoder
from fairseq_coref.coref.storage.checkpoint import Checkpoint, OtherModelError
from fairseq_coref.coref.storage.exported import write_folder
from fairseq_coref.devices import usable_device
from fairseq_coref.documents import Document, ReadOptions, read_documents
from fairseq_coref.documents.text import checked_language_code
from fairseq_coref.documents.zeros import with_nodes_as
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.output import atomic_folder
from fairseq_coref.pretrained.names import public_name


def export(
    model: AnyPath,
    folder: AnyPath,
    *,
    evaluate: AnyPath | Iterable[AnyPath] | Mapping[str, Iterable[Document]] = (),
    calibrate_on: AnyPath | Iterable[AnyPath] | Mapping[str, Iterable[Document]] = (),
    trained_only: bool = False,
    match: str | None = None,
    languages: str | Iterable[str] = (),
    license: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write a resolver, or a translator that rests on a pretrained one, as a folder in the Hugging Face hub's layout.

    A resolver's probabilities are fitted to the corpora `calibrate_on`. With `trained_only`, its folder leaves out the
    encoder's weights that training did not change, and has the others in fp16.

    For a resolver's model card, `evaluate` names corpus files to score it on, or maps names to documents;
    `match` is that of `score`; `languages` are codes; `license` is one of the hub's identifiers, such as `mit`.
    """
    languages = [languages] if isinstance(languages, str) else list(languages)
    for language in languages:
        checked_language_code(language)
    if license is not None and not re.fullmatch(r"[\w.+-]+", license):
        raise InputError(f"the licence {license!r} is not an identifier such as mit or cc-by-4.0")
    corpora, held_out = _corpora(evaluate), [each for _, part in _corpora(calibrate_on) for each in part]
    if match is not None and not corpora:
        raise InputError(f"the match {match!r} needs a corpus to evaluate on")
    with atomic_folder(folder, overwrite) as scratch:
        try:
            checkpoint = Checkpoint.read(model)
        except OtherModelError as error:
            if corpora or languages or license:
                raise InputError(f"{error}; only a resolver's card takes scores, languages and a licence") from None
            if held_out or trained_only:
                raise InputError(f"{error}; only a resolver is calibrated, or cut down to its trained parts") from None
            with root_logger_kept():
                from fairseq_coref.translation.export import export_translator  # it imports fairseq

            export_translator(error.path, scratch)
            return
        stored, base = checkpoint.weights, None
        if trained_only:
            base, stored = BaseEncoder.split_off(checkpoint.spec, checkpoint.weights)
            checkpoint = replace(checkpoint, weights=checkpoint.weights | stored)  # all that follows sees the rounding
        if held_out:
            calibration = calibrate(Resolver(checkpoint, usable_device(None), "fp32"), held_out)
            checkpoint = replace(checkpoint, spec=replace(checkpoint.spec, calibration=calibration))
        scores = _scores(checkpoint, corpora, {"match": match} if match else {})
        given = {"languages": languages, "license": license and license.lower(), "scores": scores}
        facts = checkpoint.facts | {name: value for name, value in given.items() if value}
        network, _ = checkpoint.restore()  # what would not load is not worth sharing
        shared = replace(checkpoint, weights=stored, facts=facts, base=base)
        _write_resolver(
            shared, sum(weight.numel() for weight in network.parameters()), scratch, Path(folder).resolve().name
        )


def _write_resolver(checkpoint: Checkpoint, parameters: int, folder: Path, name: str) -> None:
    spec, facts, base = checkpoint.spec, checkpoint.facts, checkpoint.base
    if spec.encoder is not None:
        spec = replace(spec, encoder=replace(spec.encoder, name=public_name(spec.encoder.name)))
    write_folder(folder, spec.to_state(), checkpoint.weights, facts, asdict(base) if base else None)
    try:
        card = model_card(name, spec, parameters, facts)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{checkpoint.path}: the entries for its card are faulty ({error})") from error
    (folder / "README.md").write_text(card, encoding="utf-8")


def _corpora(
    evaluate: AnyPath | Iterable[AnyPath] | Mapping[str, Iterable[Document]],
) -> list[tuple[str, list[Document]]]:
    if isinstance(evaluate, Mapping):
        return [(name, list(documents)) for name, documents in evaluate.items()]
    paths = [evaluate] if isinstance(evaluate, str | os.PathLike) else evaluate
    return _corpora(read_corpora(paths, ReadOptions()))


def read_corpora(paths: Iterable[AnyPath], options: ReadOptions) -> dict[str, Iterable[Document]]:
    """Each is named without its folder, which may be private. Namesakes are numbered."""
    corpora: dict[str, Iterable[Document]] = {}
    seen: Counter[str] = Counter()
    for path in paths:
        name = Path(os.path.normpath(Path(path).absolute())).name
        seen[name] += 1
        corpora[name if seen[name] == 1 else f"{name} ({seen[name]})"] = read_documents(path, options)
    return corpora


def _scores(
    checkpoint: Checkpoint, corpora: list[tuple[str, list[Document]]], settings: dict[str, Any]
) -> list[dict[str, Any]]:
    if not corpora:
        return []
    resolver, rows = Resolver(checkpoint, usable_device(None), "fp32"), []
    for name, keys in corpora:
        responses = resolver.resolve((with_nodes_as(key, added=False) for key in keys), zeros=False)  # as `evaluate`
        report = score(keys, responses, missing_heads="tree", **settings)
        row = {"name": name, "documents": report["documents"], "conll": round(report["conll"], 2)}
        row |= {metric: round(report[metric]["f1"], 2) for metric in ("muc", "bcub", "ceafe", "lea")}
        rows.append(row | {"signature": report["signature"]})
    return rows
