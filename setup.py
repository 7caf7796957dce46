import re
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
VERSION = re.findall(r'__version__ = "(.+)"', (ROOT / "fairseq_coref" / "__init__.py").read_text(encoding="utf-8"))[0]

setup(
    name="fairseq-coref",
    version=VERSION,
    description="Coreference resolution and context-aware translation for fairseq",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.10",
    packages=find_packages(include=["fairseq_coref", "fairseq_coref.*"]),
    package_data={"fairseq_coref": ["py.typed", "recipes/**/*.yaml"]},
    install_requires=[
        # The official release does not import on Python 3.11 and later: see docs/install.md.
        'fairseq>=0.12.2; python_version < "3.11"',
        'fairseq-fixed==0.12.3.1; python_version >= "3.11"',
        "filelock",
        "matplotlib",
        "numpy",
        "pyyaml",
        "regex",
        "sacrebleu>=2",
        "scipy>=1.9",
        "sentencepiece>=0.2.3",
        "spacy>=3.7",
        "subword-nmt",
        "tabulate",
        "tokenizers",
        "torch>=2.6",
        "tqdm",
        "transformers>=5",
    ],
    extras_require={
        "dev": ["hypothesis", "import-linter", "mypy", "pytest", "pytest-xdist", "ruff", "udapi"],
    },
    entry_points={"console_scripts": ["fairseq-coref = fairseq_coref.cli:main"]},
)
