"""Coreference resolution and context-aware translation for fairseq.

Importing the package loads neither torch nor fairseq: each public name is imported when it is first used.
`--user-dir fairseq_coref` registers the plugin through `tasks/`; from Python, `import fairseq_coref.plugin` does.
"""

import importlib
from typing import Any

from fairseq_coref._importing import root_logger_kept

__version__ = "0.1.0"

_HOMES = {  # __init__.pyi says the same to type checkers
    "Document": "documents",
    "FormatError": "errors",
    "InputError": "errors",
    "Resolver": "api.resolver",
    "Result": "api.results",
    "Translator": "api.translator",
    "export": "api.export.folders",
    "make_document": "api.inputs",
    "read": "api.functions",
    "score": "api.functions",
    "translate": "api.functions",
    "write": "api.functions",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with root_logger_kept():
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
