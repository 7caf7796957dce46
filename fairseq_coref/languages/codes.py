"""The codes of languages."""

import re
from functools import lru_cache


@lru_cache
def language_code(tag: str) -> str | None:
    """`en` for `en-GB` and `eng_Latn`, `ar` for `arb`; None for what is no code, such as `English`."""
    match = re.match(r"[a-z]{2,3}(?:$|(?=[-_]))", tag.lower())
    if match is None or len(match[0]) == 2 or match[0] == "src":  # a usual name for any source, not Sardinian
        return match[0] if match else None
    import langcodes  # slow to import, and most codes have two letters

    short = langcodes.Language.get(match[0]).prefer_macrolanguage().language
    return short if short and len(short) == 2 else match[0]


def usual_forms(code: str, tags: list[str]) -> list[str]:
    """The tags that have the language's usual script and region: for `zh`, `zho_Hans` but not `zho_Hant`."""
    import langcodes

    usual, *full = (langcodes.Language.get(tag).prefer_macrolanguage().maximize() for tag in (code, *tags))
    return [tag for tag, each in zip(tags, full, strict=True) if each == usual]
