import pytest


@pytest.fixture
def tree(tmp_path):
    """Create files that each hold their own name, and return the folder above them."""

    def make(*names):
        for name in names:
            file = tmp_path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(name, encoding="utf-8")
        return tmp_path

    return make
