"""The README.md of an exported resolver, with the header that the Hugging Face hub reads."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import yaml
from langcodes import standardize_tag

from fairseq_coref import __version__
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.languages import language_code

_MARKUP = re.compile(r"[\\`*_\[\]<>|#&!~$]")
_SCORES = {"muc": "MUC", "bcub": "B³", "ceafe": "CEAF-e", "lea": "LEA"}


def model_card(name: str, spec: ModelSpec, parameters: int, facts: Mapping[str, Any]) -> str:
    encoder = f" on the encoder {_plain(spec.encoder.name)}" if spec.encoder else ""
    source = ", of the resolver that it started from, of that one's data" if "started_from" in facts else ""
    sections = [
        f"---\n{yaml.safe_dump(_header(name, spec, facts), sort_keys=False, allow_unicode=True)}---",
        f"# {_plain(name)}",
        f"A coreference resolver for `fairseq_coref`: `{spec.arch}`{encoder}, with {parameters:,} parameters.",
        "## Use",
        "```python\nfrom fairseq_coref import Resolver\n\n"
        f"resolver = Resolver.load({name!r})  # this folder, or its name on the hub\n"
        f"{_example(facts.get('languages'))}\n```",
        "## Training",
        *_training(facts),
        "## Scores",
        *_scores(facts),
        "## Limits",
        f"- A mention has at most {spec.config.max_span_words} words.\n"
        f"- Entities of one mention are {'found' if spec.singletons else 'left out'}.\n"
        "- It follows the annotation rules of its training data, and errs more on other genres and languages.\n"
        f"- The licences of the training data{source} and of the encoder may limit its use.",
        f"Exported by `fairseq_coref` {__version__}.",
    ]
    return "\n\n".join(sections) + "\n"


def _example(languages: Sequence[str] | None) -> str:
    """An English sentence would show a model of other languages at its worst."""
    if not languages or "en" in map(language_code, languages):
        return 'print(resolver("Maria saw Tom. She waved.").clusters)'
    return 'with open("story.txt", encoding="utf-8") as file:\n    print(resolver(file.read()).clusters)'


def _header(name: str, spec: ModelSpec, facts: Mapping[str, Any]) -> dict[str, Any]:
    results = [
        {
            "task": {"type": "coreference-resolution"},
            "dataset": {"name": each["name"], "type": each["name"]},
            "metrics": [{"type": "conll_f1", "name": "CoNLL F1", "value": each["conll"]}],
        }
        for each in facts.get("scores", ())
    ]
    encoder = spec.encoder.name if spec.encoder else ""
    tags = facts.get("languages", ())
    header = {
        "library_name": "fairseq_coref",
        "language": list(dict.fromkeys(filter(None, map(language_code, tags)))),  # the hub takes no region or capital
        "language_bcp47": [standardize_tag(tag) for tag in tags if language_code(tag) not in (None, tag.lower())],
        "license": facts.get("license"),
        "base_model": encoder if "/" in encoder else None,  # only a full name is surely one of the hub
        "tags": ["coreference-resolution", spec.arch],
        "model-index": results and [{"name": name, "results": results}],
    }
    return {key: value for key, value in header.items() if value}


def _training(facts: Mapping[str, Any]) -> list[str]:
    lines = []
    if "updates" in facts:
        lines.append(f"Trained for {facts['updates']:,} updates.")
    if "started_from" in facts:
        lines.append(f"It started from the resolver {_plain(facts['started_from'])}.")
    if "converted_from" in facts:
        lines.append(f"Converted from {_plain(facts['converted_from'])}, whose own card tells its data.")
    rows = [
        [use, each["name"], *(f"{each[key]:,}" if key in each else "" for key in ("documents", "words"))]
        for split, use in (("train", "training"), ("valid", "validation"))
        for each in facts.get("data", {}).get(split, ())
    ]
    table = [_table(["Use", "Corpus", "Documents", "Words"], rows)] if rows else []
    return [" ".join(lines) or "The checkpoint keeps no record of its training.", *table]


def _scores(facts: Mapping[str, Any]) -> list[str]:
    parts = []
    if scores := facts.get("scores"):
        rows = [
            [each["name"], each["documents"], *(f"{each[key]:.2f}" for key in [*_SCORES, "conll"]), each["signature"]]
            for each in scores
        ]
        parts += ["F1, in fp32:", _table(["Corpus", "Documents", *_SCORES.values(), "CoNLL", "Signature"], rows)]
    if validation := facts.get("validation"):
        score = f"{_plain(validation['metric'])} {validation['value']:.2f}"
        parts.append(f"On the validation data, which may have chosen this checkpoint: {score}.")
    return parts or ["None were measured."]


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *([_plain(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _plain(text: object) -> str:
    """Names come from users' files, and must stay text in Markdown."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(text).split()))
