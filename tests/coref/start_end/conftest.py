import pytest

from tests.fastcoref_kit import save_fastcoref


@pytest.fixture(scope="session")
def fastcoref_folder(tmp_path_factory):
    return save_fastcoref(tmp_path_factory.mktemp("fastcoref"))
