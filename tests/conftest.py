import os
import shutil
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from tests.launch import ROOT

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the models are tiny, and tests may run side by side
_assets = tempfile.TemporaryDirectory()
os.environ["HF_ASSETS_CACHE"] = _assets.name  # converted models stay out of the user's cache
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# `scripts/test.sh --quick` leaves out the tests that use these fixtures, and those under these paths in tests/.
SLOW_FIXTURES = {"trained", "shared_data"}
SLOW_PATHS = """
    api/test_mending.py api/test_translator.py api/view/test_browser.py
    cli/test_batches.py
    cli/test_contrapro.py cli/test_experiment.py cli/test_export.py cli/test_prepare.py cli/test_prepare_selection.py
    cli/test_pronouns.py
    cli/test_resolve.py cli/test_translate.py cli/test_translation_inputs.py
    examples manual plugin scripts
    test_benchmark_translation.py test_device_placement.py test_english.py test_english_fast.py test_hub.py
    test_imports.py test_multilingual.py test_quickstart.py test_recipes.py test_wheel.py translation/test_ctranslate.py
""".split()
QUICK_EXCEPTIONS = ["plugin/test_repairs.py", "plugin/coref/test_start_end.py", "plugin/translation/test_models.py"]


def pytest_configure(config):
    gone = [path for path in SLOW_PATHS + QUICK_EXCEPTIONS if not (ROOT / "tests" / path).exists()]
    if gone and "slow" in config.option.markexpr:
        raise pytest.UsageError(f"tests/conftest.py lists paths that are gone: {' '.join(gone)}")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    def is_under(item, paths):
        return any(item.path.is_relative_to(ROOT / "tests" / path) for path in paths)

    for item in items:
        has_slow_path = is_under(item, SLOW_PATHS) and not is_under(item, QUICK_EXCEPTIONS)
        if has_slow_path or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def shared_data():
    """The real corpora, which their licences keep out of the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the corpora in ../shared/data are absent")
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    from tests.encoders import save_encoder

    return save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def stories(tmp_path_factory):
    """A corpus folder: 12 training documents of several lengths, and 3 for validation."""
    from fairseq_coref.documents import write_documents
    from tests.encoders import story

    folder = tmp_path_factory.mktemp("stories")
    write_documents([story(seed, scenes=1 + seed % 4) for seed in range(12)], folder / "train.conll")
    write_documents([story(seed, scenes=seed - 19) for seed in range(20, 23)], folder / "dev.jsonl.gz")
    return folder


@pytest.fixture(scope="session")
def trained(tmp_path_factory, stories, tiny_encoder):
    """A resolver that has learned the stories, and its training's result. Its encoder and corpus are gone."""
    from tests.training import train

    folder = tmp_path_factory.mktemp("trained")
    data, encoder = shutil.copytree(stories, folder / "data"), shutil.copytree(tiny_encoder, folder / "encoder")
    flags = "--max-epoch 12 --validate-interval 2 --save-interval 2 --lr 1e-2 --encoder-lr 3e-3 --dropout 0.1"
    result = train(data, encoder, folder, flags)
    shutil.rmtree(data)
    shutil.rmtree(encoder)
    return folder / "checkpoint_best.pt", result


@pytest.fixture(scope="session")
def trained_with_zeros(tmp_path_factory, tiny_encoder):
    """A resolver that has learned `story_with_zeros`, and its training's result."""
    from fairseq_coref.documents import write_documents
    from tests.encoders import story_with_zeros
    from tests.training import train

    folder = tmp_path_factory.mktemp("zeros")
    write_documents([story_with_zeros(seed, scenes=1 + seed % 2) for seed in range(24)], folder / "train.conllu")
    write_documents([story_with_zeros(seed) for seed in range(30, 34)], folder / "dev.conllu")
    flags = "--max-epoch 14 --validate-interval 14 --save-interval 14 --lr 1e-2 --encoder-lr 3e-3 --dropout 0"
    result = train(folder, tiny_encoder, folder / "out", f"{flags} --encoder-dropout 0")
    return folder / "out" / "checkpoint_last.pt", result
