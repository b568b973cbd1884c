"""Fixtures for all tests."""

import os
from contextlib import suppress
from pathlib import Path

import pytest

from editor import Editor


@pytest.fixture
def editor():
    with Editor() as process:
        yield process


@pytest.fixture(autouse=True, scope="session")
def remove_reports_of_peers():
    """A peer that closes a BP5 reader leaves a report in /tmp, with the id of this process."""
    yield
    for report in Path("/tmp").glob(f"*_{os.getpid():x}_profiling.json"):
        with suppress(OSError):
            report.unlink()
