"""Coreference resolution and context-aware translation for fairseq.

Importing the package loads neither torch nor fairseq: each public name is imported when it is first used.
`--user-dir fairseq_coref` registers the plugin through `tasks/`; from Python, `import fairseq_coref.plugin` does.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # the names are in __init__.pyi
