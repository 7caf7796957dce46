"""fairseq's dictionary files, without fairseq."""

from collections.abc import Iterable
from typing import NamedTuple

from fairseq_coref.errors import FormatError

SPECIAL_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")
EOS, UNK = 2, 3
_OVERWRITE = " #fairseq:overwrite"


class Dictionary(NamedTuple):
    """Symbols and their ids, as fairseq would number them."""

    text: str
    symbols: list[str]
    ids: dict[str, int]  # only what text may produce: `</s>` in a sentence is unknown, not its end


def parse_dictionary(text: str, origin: str = "dictionary") -> Dictionary:
    symbols = list(SPECIAL_SYMBOLS)
    ids = {symbol: number for number, symbol in enumerate(symbols)}
    for number, line in enumerate(text.removesuffix("\n").split("\n") if text else [], start=1):
        line = line.rstrip()
        symbol, _, count = line.removesuffix(_OVERWRITE).rpartition(" ")
        if not symbol or not count.removeprefix("-").isdecimal():
            raise FormatError(origin, number, f"expected 'SYMBOL COUNT', as in a fairseq dictionary, not {line[:60]!r}")
        if symbol in ids and not line.endswith(_OVERWRITE):
            raise FormatError(origin, number, f"the symbol {symbol!r} is already in the dictionary")
        ids[symbol] = len(symbols)
        symbols.append(symbol)
    return Dictionary(text, symbols, {symbol: ids[symbol] for symbol in ids if symbol not in SPECIAL_SYMBOLS})


def format_dictionary(counts: Iterable[tuple[str, int]]) -> str:
    """The file for these symbols and counts, padded like fairseq's to a multiple of eight for half precision."""
    lines = [f"{symbol} {count}\n" for symbol, count in counts if _is_storable(symbol)]
    padding = -(len(lines) + len(SPECIAL_SYMBOLS)) % 8
    return "".join(lines + [f"madeupword{number:04d} 0\n" for number in range(padding)])


def _is_storable(symbol: str) -> bool:
    return symbol not in SPECIAL_SYMBOLS and not symbol.startswith("madeupword") and not set(symbol) & set(" \r\n")
