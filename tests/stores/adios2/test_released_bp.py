"""The BP folders of earlier releases: see tests/released/test_released.py."""

from harness import json_lines
from test_released import files, values_of


@files("*.bp")
def test_bp5(path):
    assert json_lines("dump", path) == values_of(path)


@files("*.bp4")
def test_bp4(path):
    assert json_lines("dump", path) == values_of(path)
