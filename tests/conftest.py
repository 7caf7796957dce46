import os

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
