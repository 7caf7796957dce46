"""Coreference resolution and context-aware translation for fairseq.

Importing the package loads neither torch nor fairseq. `--user-dir fairseq_coref` registers the plugin through `tasks/`;
from Python, `import fairseq_coref.plugin` does.
"""

__version__ = "0.1.0"
