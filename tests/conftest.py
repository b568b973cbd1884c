"""Fixtures for all tests."""

import pytest

from editor import Editor


@pytest.fixture
def editor():
    with Editor() as process:
        yield process
