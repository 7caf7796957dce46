"""Users' characters, made fit to show."""

import re
import unicodedata

# Control characters, halves of surrogate pairs, and the overrides that draw letters in another order than they have.
_UNFIT = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e\ud800-\udfff]")
_CONTROL_PICTURES = 0x2400


def visible(text: str) -> str:
    """The text, with a sign such as ␛ or ⟨U+202E⟩ for each character that would act rather than show."""
    return _UNFIT.sub(_sign, text)


def _sign(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(_CONTROL_PICTURES + code) if code < 0x20 else f"⟨U+{code:04X}⟩"


def direction(text: str, default: str = "ltr") -> str:
    """That of most letters. A browser asks only the first, which in a Hebrew sentence may start a Latin name."""
    if text.isascii():
        return "ltr" if any(map(str.isalpha, text)) else default
    classes = list(map(unicodedata.bidirectional, text))
    lead = classes.count("R") + classes.count("AL") - classes.count("L")
    return default if not lead else "rtl" if lead > 0 else "ltr"
