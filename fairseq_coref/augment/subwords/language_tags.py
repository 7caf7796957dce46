"""How a pretrained model is told which languages to translate between: by tags, or by a prefix."""

import re
from collections.abc import Collection
from typing import Any

from fairseq_coref.errors import InputError
from fairseq_coref.languages.codes import language_code, usual_forms

_TAG = re.compile(r"[a-z]{2}_[A-Z]{2}|[a-z]{3}_[A-Z][a-z]{3}")  # mBART's de_DE, NLLB's deu_Latn
_LONG_CODE = re.compile(r"[a-z]{3}(?:_[A-Z][a-z]{3})?")
_USUAL_LANGUAGES = ("en", "de")


class OtherLanguagesError(InputError):
    """The model was not made for these languages. With a prefix of its own, a training can still teach them."""


def _short_code(language: str) -> str | None:
    """The two letters of a code or a tag. A group of languages, such as Marian's `mul` or `ROMANCE`, has none."""
    is_group = language.isupper() or re.search(r"_[a-z]{2,3}(?:_|$)", language)  # Marian's ZH and en_el_es_fi
    code = language_code(language) or ""
    return code if len(code) == 2 and not is_group else None


def default_languages(config: Any, tokenizer: Any) -> tuple[str, str]:
    """The pair that the model's files state, or else English and German."""
    if getattr(tokenizer, "tgt_lang", None) and getattr(tokenizer, "src_lang", None):
        known = _known_tags(tokenizer)
        source, target = (
            short if (short := _short_code(tag)) and _matching_tags(short, known) == [tag] else tag
            for tag in (tokenizer.src_lang, tokenizer.tgt_lang)
        )
        return _USUAL_LANGUAGES if source == target else (source, target)
    source, target = _marian_languages(tokenizer)
    if source and target:
        if getattr(tokenizer, "supported_language_codes", None) and not _short_code(target):
            target = _USUAL_LANGUAGES[1]
        source, target = (
            _short_code(each) or (each if re.fullmatch("[a-z]{3}", each) else "mul") for each in (source, target)
        )
        return source, target
    pairs = list(_task_prefixes(config))
    if len(pairs) == 1:
        source, _, target = pairs[0].partition("-")
        return source, target
    return _USUAL_LANGUAGES


def language_settings(
    name: str, config: Any, tokenizer: Any, languages: tuple[str, str], prefix: str | None
) -> tuple[tuple[str, str] | None, str]:
    """The tokenizer's `src_lang` and `tgt_lang`, if it has such tags, and the text before every source."""
    tags = None
    if hasattr(tokenizer, "src_lang"):
        known = _known_tags(tokenizer)
        tags = _tag(name, languages[0], known), _tag(name, languages[1], known)
    if prefix is None:
        prefix = _default_prefix(name, config, tokenizer, languages)
    return tags, prefix


def _default_prefix(name: str, config: Any, tokenizer: Any, languages: tuple[str, str]) -> str:
    own = _marian_languages(tokenizer)
    codes = getattr(tokenizer, "supported_language_codes", None)  # a Marian model with several targets
    for stated, asked in zip(map(_short_code, own[: 1 if codes else 2]), map(_short_code, languages), strict=False):
        if stated and asked and stated != asked:
            raise OtherLanguagesError(f"{name}: translates {' to '.join(own)}, not {' to '.join(languages)}")
    if codes:
        return f">>{_tag(name, languages[1], [code.strip('<>') for code in codes])}<<"
    prefixes, pair = _task_prefixes(config), "-".join(languages)
    if prefixes and pair not in prefixes:
        raise OtherLanguagesError(f"{name}: translates {', '.join(prefixes)}, but not {pair}")
    return prefixes.get(pair, "")


def _marian_languages(tokenizer: Any) -> tuple[str, str]:
    """Each is empty if it is not stated."""
    return getattr(tokenizer, "source_lang", None) or "", getattr(tokenizer, "target_lang", None) or ""


def _task_prefixes(config: Any) -> dict[str, str]:
    """T5's, by pairs such as `en-de`."""
    tasks = getattr(config, "task_specific_params", None) or {}
    return {
        task.removeprefix("translation_").replace("_to_", "-"): values["prefix"]
        for task, values in tasks.items()
        if task.startswith("translation_") and "prefix" in values
    }


def _known_tags(tokenizer: Any) -> Collection[str]:
    return getattr(tokenizer, "lang_code_to_id", None) or list(filter(_TAG.fullmatch, tokenizer.get_vocab()))


def _matching_tags(language: str, known: Collection[str]) -> list[str]:
    if found := [language] if language in known else sorted(tag for tag in known if tag.startswith(f"{language}_")):
        return found
    found = sorted(tag for tag in known if _LONG_CODE.fullmatch(tag) and language_code(tag) == language)
    return (len(found) > 1 and usual_forms(language, found)) or found


def _tag(name: str, language: str, known: Collection[str]) -> str:
    """The one tag that `language` is, or abbreviates."""
    found = _matching_tags(language, known)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{name}: {language!r} may be {' or '.join(found)}; use one of them as the language")
    examples = ", ".join(sorted(known)[:5])
    raise InputError(f"{name}: has no tag for the language {language!r}; use one of its own, such as {examples}")
