import pytest
from painted import write_manifest


@pytest.fixture(scope="session")
def painted(tmp_path_factory):
    return write_manifest(tmp_path_factory.mktemp("painted"))
