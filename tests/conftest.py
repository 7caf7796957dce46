import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.launch import ROOT

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the models are tiny, and tests may run side by side
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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
