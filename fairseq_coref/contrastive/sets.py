"""The files of a contrastive test: a set as ContraPro's JSON, DiscEvalMT's or JSON lines, and a system's answers."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, dropwhile, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_coref.contrastive.line_sets import files_of, read_line_set
from fairseq_coref.documents.folders import find_file
from fairseq_coref.documents.json_values import parse_json
from fairseq_coref.documents.lines import display_name, read_lines
from fairseq_coref.errors import AnyPath, FormatError, InputError

UNKNOWN = "unknown"
_FARTHEST_LISTED = 3
_DISCEVALMT_START = re.compile(r'\{\s*"\d+"\s*:')  # an object of numbered blocks


class Antecedent(NamedTuple):
    """What a set states of the source pronoun that it tests."""

    pronoun: str
    phrase: str
    head: str
    distance: int  # in sentences; 0 is the pronoun's own


@dataclass(frozen=True)
class ContrastiveExample:
    """A sentence, and translations of it of which only the first is right. Contexts run oldest first."""

    source: str
    candidates: Sequence[str]
    source_context: Sequence[str] = ()
    target_context: Sequence[str] = ()  # may lack the oldest sentences
    tags: dict[str, str] = field(default_factory=dict)  # the report breaks accuracy down by each
    expected: str | None = None  # the words that the generative test looks for
    clusters: Sequence[Sequence[tuple[int, ...]]] | None = None  # of sentence, start and end, then maybe the head's
    antecedent: Antecedent | None = None


def read_examples(
    path: AnyPath,
    source_context: AnyPath | None = None,
    target_context: AnyPath | None = None,
    find_context: bool = True,
) -> list[ContrastiveExample]:
    """ContraPro keeps its context in two other files; `find_context` looks for the official ones beside it."""
    lines = list(read_lines(path))
    filled = [line.strip() for line in lines if line.strip()]
    if files_of(Path(path)):
        examples = [ContrastiveExample(**fields) for fields in read_line_set(Path(path))]
    elif filled and filled[0].startswith("["):
        examples = [_from_contrapro(record, path, n) for n, record in enumerate(parse_json("\n".join(lines), path), 1)]
        if find_context:
            source_context = source_context or find_file(Path(path).parent / "contrapro.context.en")
            target_context = target_context or find_file(Path(path).parent / "contrapro.context.de")
    elif filled and _DISCEVALMT_START.match("".join(filled[:3])):
        examples = list(_from_discevalmt(parse_json("\n".join(lines), path), path))
    else:
        examples = [_from_line(line, path, number) for number, line in enumerate(lines, 1) if line.strip()]
    if not examples:
        raise FormatError(path, None, "has no examples")
    if source_context:
        contexts = _read_contexts(source_context, examples)
        examples = [
            replace(each, source_context=new, clusters=None) for each, new in zip(examples, contexts, strict=True)
        ]
    if target_context:
        contexts = _read_contexts(target_context, examples)
        examples = [replace(each, target_context=new) for each, new in zip(examples, contexts, strict=True)]
    return [replace(each, target_context=last(each.target_context, len(each.source_context))) for each in examples]


def format_example(example: ContrastiveExample) -> str:
    """One line of the general format."""
    record = {
        "source_context": example.source_context,
        "source": example.source,
        "target_context": example.target_context,
        "correct": example.candidates[0],
        "incorrect": example.candidates[1:],
        "tags": example.tags,
        "expected": example.expected,
        "clusters": example.clusters,
        "antecedent": example.antecedent and example.antecedent._asdict(),
    }
    return json.dumps({key: value for key, value in record.items() if value is not None}, ensure_ascii=False)


def last(sentences: Sequence[str], count: int) -> Sequence[str]:
    return sentences[max(0, len(sentences) - count) :]


def _field(record: Any, key: str, kind: type[Any], default: Any = ...) -> Any:
    """A record's value; a list must hold strings. Raises `InputError`, to which the caller adds the place."""
    if not isinstance(record, dict):
        raise InputError("expected a JSON object")
    if record.get(key) is None:
        if default is ...:
            raise InputError(f'"{key}" is missing')
        return default
    value: Any = record[key]
    if type(value) is not kind or (kind is list and not all(isinstance(each, str) for each in value)):
        wanted = {str: "a string", list: "a list of strings", dict: "an object", int: "a whole number"}[kind]
        raise InputError(f'"{key}" must be {wanted}')
    return value


def _from_line(line: str, path: AnyPath, number: int) -> ContrastiveExample:
    record = parse_json(line, path, number)
    try:
        source, context = _field(record, "source", str), _field(record, "source_context", list, [])
        incorrect = _field(record, "incorrect", list)
        target_context = _field(record, "target_context", list, [])
        if not incorrect:
            raise InputError('"incorrect" needs at least one translation')
        if len(target_context) > len(context):
            raise InputError('"target_context" has more sentences than "source_context"')
        return ContrastiveExample(
            source,
            [_field(record, "correct", str), *incorrect],
            context,
            target_context,
            {name: str(value) for name, value in _field(record, "tags", dict, {}).items() if value is not None},
            _field(record, "expected", str, None),
            _checked_clusters(record.get("clusters"), [*context, source]),
            _antecedent(_field(record, "antecedent", dict, None), *Antecedent._fields),
        )
    except InputError as error:
        raise FormatError(path, number, str(error)) from None


def _checked_clusters(clusters: Any, sentences: Sequence[str]) -> Any:
    if clusters is None:
        return None
    if not isinstance(clusters, list) or not all(isinstance(cluster, list) for cluster in clusters):
        raise InputError('"clusters" must be a list of lists of mentions')
    for mention in (mention for cluster in clusters for mention in cluster):
        if not _is_mention(mention, sentences):
            raise InputError(f"the mention {mention} is not three integers, [sentence, start, end], in the text")
    return clusters


def _is_mention(mention: Any, sentences: Sequence[str]) -> bool:
    match mention:
        case [int(sentence), int(start), int(end)]:
            return 0 <= sentence < len(sentences) and 0 <= start < end <= len(sentences[sentence])
        case [_, int(start), int(end), int(head_start), int(head_end)]:
            return _is_mention(mention[:3], sentences) and start <= head_start < head_end <= end
    return False


def _antecedent(record: Any, pronoun: str, phrase: str, head: str, distance: str) -> Antecedent | None:
    """The arguments after `record` are its keys."""
    if record is None:
        return None
    words = _field(record, pronoun, str), _field(record, phrase, str)
    stated = Antecedent(*words, _field(record, head, str, "").strip() or words[1], _field(record, distance, int))
    if not all(word.strip() for word in words) or stated.distance < 0:
        raise InputError(f'"{pronoun}" and "{phrase}" must not be empty, nor "{distance}" below 0')
    return stated


def _from_contrapro(record: Any, path: AnyPath, number: int) -> ContrastiveExample:
    try:
        source, pronoun = _field(record, "src segment", str), _field(record, "ref pronoun", str).lower()
        if not isinstance(record.get("errors"), list) or not record["errors"]:
            raise InputError('"errors" must list at least one wrong translation')
        wrong = [_field(error, "contrastive", str) for error in record["errors"]]
        distance, inside = _field(record, "ante distance", int, None), record.get("intrasegmental")
        tags = {
            "category": f"{_field(record, 'src pronoun', str).lower()}:{pronoun}",
            "intrasegmental": UNKNOWN if inside is None else str(inside),
            "distance": _distance_tag(distance),
        }
        is_stated = distance is not None and _field(record, "src ante phrase", str, "").strip()
        keys = "src pronoun", "src ante phrase", "src ante head", "ante distance"
        antecedent = _antecedent(record if is_stated else None, *keys)
        candidates = [_field(record, "ref segment", str), *wrong]
        return ContrastiveExample(source, candidates, tags=tags, expected=pronoun, antecedent=antecedent)
    except InputError as error:
        raise FormatError(path, None, f"is a list, as ContraPro is, but in example {number}, {error}") from None


def _distance_tag(distance: int | None) -> str:
    if distance is None:
        return UNKNOWN
    return f">{_FARTHEST_LISTED}" if distance > _FARTHEST_LISTED else str(distance)


def _from_discevalmt(blocks: Any, path: AnyPath) -> Iterator[ContrastiveExample]:
    """Anaphora blocks share a source among their targets; lexical-choice blocks list whole examples."""
    try:
        for block in blocks.values():
            pairs = block.get("examples") or [{"src": block["src"], "trg": target} for target in block["trg"]]
            for pair in pairs:
                source, target = _field(pair, "src", list), pair["trg"]
                kind = "correct" if "correct" in target else "semi-correct"
                right, wrong = _field(target, kind, list), _field(target, "incorrect", list)
                tags = {"category": str(target.get("type") or block.get("type") or UNKNOWN), "reference": kind}
                yield ContrastiveExample(source[-1], [right[-1], wrong[-1]], source[:-1], right[:-1], tags)
    except (AttributeError, InputError, LookupError, TypeError):
        raise FormatError(path, None, "has numbered blocks, but not DiscEvalMT's") from None


def _read_contexts(path: AnyPath, examples: Sequence[ContrastiveExample]) -> Iterator[list[str]]:
    """The official layout: N lines for every candidate, empty where the film has not begun."""
    lines = list(read_lines(path))
    candidates = _bounds(examples)[-1]
    size, surplus = divmod(len(lines), candidates)
    if surplus or not size:
        raise FormatError(path, None, f"has {len(lines):,} lines; expected a multiple of the {candidates:,} candidates")
    stream, line = iter(lines), 1
    for example in examples:
        first, *repeats = (list(islice(stream, size)) for _ in example.candidates)
        if any(repeat != first for repeat in repeats):
            raise FormatError(path, line, "the candidates of one example differ in context; is the file for this set?")
        line += size * len(example.candidates)
        yield list(dropwhile(lambda sentence: not sentence.strip(), first))


def read_costs(
    path: AnyPath, examples: Sequence[ContrastiveExample], every: int = 1, maximize: bool = False
) -> list[list[float]]:
    """The scores of `examples[::every]`, lower being better. The file may cover just those, or all."""
    lines = list(read_lines(path))
    while lines and not lines[-1].strip():
        lines.pop()
    scores = []
    for number, line in enumerate(lines, start=1):
        try:
            scores.append(-float(line) if maximize else float(line))
        except ValueError:
            raise FormatError(display_name(path), number, f"expected one number, not {line[:40]!r}") from None
    for covered, step in ((examples, every), (examples[::every], 1)):
        bounds = _bounds(covered)
        if bounds[-1] == len(scores):
            return [scores[start:stop] for start, stop in pairwise(bounds)][::step]
    cause = f"has {len(scores):,} scores; expected one for each of the {bounds[-1]:,} candidates"
    raise FormatError(display_name(path), None, cause)


def read_translations(path: AnyPath, examples: Sequence[ContrastiveExample], every: int = 1) -> list[str]:
    """The translations of `examples[::every]`. Like ContraPro's source file, it may repeat each for every candidate."""
    lines = list(read_lines(path))
    bounds = _bounds(examples)
    if len(lines) == len(examples):
        return lines[::every]
    if len(lines) == len(examples[::every]):
        return lines
    if len(lines) == bounds[-1]:
        return [lines[start] for start in bounds[:-1:every]]
    cause = f"has {len(lines):,} lines; expected a translation for each of the {len(examples[::every]):,} examples"
    raise FormatError(display_name(path), None, cause)


def _bounds(examples: Sequence[ContrastiveExample]) -> list[int]:
    return list(accumulate((len(example.candidates) for example in examples), initial=0))
