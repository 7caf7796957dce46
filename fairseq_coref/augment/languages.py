"""How a pretrained model is told which languages to translate between: by tags, or by a prefix."""

import re
from collections.abc import Collection
from typing import Any

from fairseq_coref.errors import InputError

_TAG = re.compile(r"[a-z]{2}_[A-Z]{2}|[a-z]{3}_[A-Z][a-z]{3}")  # mBART's de_DE, NLLB's deu_Latn
_PAIRS = """
    af:afr ar:arb bg:bul bn:ben ca:cat cs:ces cy:cym da:dan de:deu el:ell en:eng es:spa et:est eu:eus fa:pes fi:fin
    fr:fra ga:gle gl:glg gu:guj he:heb hi:hin hr:hrv hu:hun id:ind is:isl it:ita ja:jpn ka:kat kk:kaz ko:kor lt:lit
    lv:lvs mk:mkd mt:mlt nb:nob nl:nld pl:pol pt:por ro:ron ru:rus sk:slk sl:slv sq:als sr:srp sv:swe sw:swh ta:tam
    te:tel th:tha tr:tur uk:ukr ur:urd vi:vie zh:zho_Hans
"""
_LONG_CODES = dict(pair.split(":") for pair in _PAIRS.split())  # ISO 639-1 to the start of NLLB's tag


def language_settings(
    name: str, config: Any, tokenizer: Any, languages: tuple[str, str], prefix: str | None
) -> tuple[tuple[str, str] | None, str]:
    """The tokenizer's `src_lang` and `tgt_lang`, if it has such tags, and the text before every source."""
    tags = None
    if hasattr(tokenizer, "src_lang"):
        known = getattr(tokenizer, "lang_code_to_id", None) or list(filter(_TAG.fullmatch, tokenizer.get_vocab()))
        tags = _tag(name, languages[0], known), _tag(name, languages[1], known)
    if prefix is None:
        prefix = _default_prefix(name, config, tokenizer, languages)
    return tags, prefix


def _default_prefix(name: str, config: Any, tokenizer: Any, languages: tuple[str, str]) -> str:
    if codes := getattr(tokenizer, "supported_language_codes", None):  # a Marian model with several targets
        return f">>{_tag(name, languages[1], [code.strip('<>') for code in codes])}<<"
    tasks = getattr(config, "task_specific_params", None) or {}
    prefixes = {
        task.removeprefix("translation_").replace("_to_", "-"): values["prefix"]
        for task, values in tasks.items()
        if task.startswith("translation_") and "prefix" in values
    }
    pair = "-".join(languages)
    if prefixes and pair not in prefixes:
        raise InputError(f"{name}: has prefixes for {', '.join(prefixes)}, but none for {pair}; give --prefix")
    return prefixes.get(pair, "")


def _tag(name: str, language: str, known: Collection[str]) -> str:
    """The one tag that `language` is, or abbreviates."""
    for start in (language, _LONG_CODES.get(language, language)):
        found = [start] if start in known else sorted(tag for tag in known if tag.startswith(f"{start}_"))
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{name}: {language!r} may be {' or '.join(found)}; use one of them as the language")
    examples = ", ".join(sorted(known)[:5])
    raise InputError(f"{name}: has no tag for the language {language!r}; use one of its own, such as {examples}")
