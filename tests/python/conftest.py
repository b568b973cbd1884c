import sys

import pytest

from harness import BUILD

sys.path.insert(0, str(BUILD / "python"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.h5"


@pytest.fixture
def file(path):
    import tenlode

    with tenlode.File(path, "w", sync=False) as opened:
        yield opened
