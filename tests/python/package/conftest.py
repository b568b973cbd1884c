import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness import BUILD  # noqa: E402

sys.path.insert(0, str(BUILD / "python"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.h5"


@pytest.fixture
def file(path):
    import tenlode

    with tenlode.File(path, "w", sync=False) as opened:
        yield opened
