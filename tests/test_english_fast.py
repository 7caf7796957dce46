"""The ready model `en-fast` itself, on its real encoder."""

import random
import subprocess
import sys

import pytest

from fairseq_coref import Resolver
from fairseq_coref.coref.cpu.kernels import HAS_ONEDNN
from fairseq_coref.pretrained.names import READY_MODELS
from tests.test_english import CLUSTERS, TEXT


@pytest.fixture(scope="module")
def resolver():
    return Resolver.load("en-fast", "cpu")


def test_it_fits_in_25_megabytes():
    assert 10e6 < sum(file.stat().st_size for file in (READY_MODELS / "en-fast").iterdir()) <= 25e6


def test_it_resolves_in_int8_by_default(resolver):
    assert resolver.precision == ("int8" if HAS_ONEDNN else "fp32")
    assert resolver(TEXT).clusters == CLUSTERS


def test_a_text_does_not_depend_on_its_neighbours(resolver):
    rng, sentences = random.Random(0), [TEXT, "It rained.", "The firm said that its profits fell.", "We thanked him."]
    texts = [" ".join(rng.choices(sentences, k=rng.randint(1, 30))) for _ in range(12)]
    for alone, together in zip(map(resolver, texts), resolver(texts), strict=True):
        assert alone.clusters == together.clusters
        assert [each.score for each in alone.mentions] == pytest.approx(
            [each.score for each in together.mentions], abs=1e-4
        )


@pytest.mark.parametrize("name", ["en-fast", "en"])
def test_it_starts_without_the_slowest_imports(name):
    code = f"import sys; from fairseq_coref import Resolver; assert Resolver.load('{name}', 'cpu')({TEXT!r}).clusters"
    subprocess.run(
        [sys.executable, "-c", code + "; assert not {'transformers', 'scipy', 'fairseq'} & set(sys.modules)"],
        check=True,
    )
