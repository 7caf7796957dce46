"""The codes of languages."""

import re


def language_code(language: str) -> str | None:
    """`en` for `en-GB`; None for what is no code, such as `English`."""
    match = re.match(r"[a-z]{2,3}(?:$|(?=[-_]))", language.lower())
    return match[0] if match else None
