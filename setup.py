import re
from pathlib import Path

from setuptools import find_packages, setup


def read(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


def requirements(name: str) -> list[str]:
    return [line for line in read(name).splitlines() if line and not line.startswith("#")]


setup(
    name="fairseq-coref",
    version=re.findall(r'__version__ = "(.+)"', read("fairseq_coref/__init__.py"))[0],
    description="Coreference resolution and context-aware translation for fairseq",
    long_description=read("README.md"),
    long_description_content_type="text/markdown",
    license="MIT AND CC-BY-SA-4.0",  # the code, and the ready models
    python_requires=">=3.10",
    packages=find_packages(include=["fairseq_coref", "fairseq_coref.*"]),
    package_data={
        "": ["*.css", "*.html", "*.js", "*.md"],
        "fairseq_coref": ["py.typed", "*.pyi", "recipes/**/*.yaml", "models/*/*"],
    },
    install_requires=[
        # The official release does not import on Python 3.11 and later: see docs/install.md.
        'fairseq>=0.12.2; python_version < "3.11"',
        'fairseq-fixed==0.12.3.1; python_version >= "3.11"',
        *requirements("requirements.txt"),
    ],
    extras_require={"lora": ["peft"], "ray": ["ray[data]>=2.61"], "dev": requirements("requirements-dev.txt")},
    entry_points={
        "console_scripts": ["fairseq-coref = fairseq_coref.cli:main"],
        "spacy_factories": ["fairseq_coref = fairseq_coref.api.spacy_component:make_component"],
    },
)
