"""The series that openPMD-api 0.17.1 and 0.14.5 wrote, against their list of expected content."""

import json

import pytest

from harness import ROOT, json_lines, tenlode

SAMPLES = ROOT.parent / "shared" / "data" / "openpmd"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


def expected_lines(*iterations):
    lines = {(None, "/"): {"kind": "group", "attributes": EXPECTED["attributes"]}}
    for index in iterations or EXPECTED["iterations"]:
        for path, node in EXPECTED["iterations"][index].items():
            line = lines[int(index), path] = dict(node)
            if node["kind"] == "constant":
                line["constant"] = True
            if node["kind"] != "group":
                line["kind"] = "tensor"
    return lines


def dumped_lines(*arguments):
    lines = json_lines("pmd", "dump", *arguments)
    return {(line.pop("iteration"), line.pop("path")): line for line in lines}


def test_there_are_thirteen():
    assert len(EXPECTED["samples"]) == 13


@pytest.mark.parametrize("name", EXPECTED["samples"])
def test_sample(name, tmp_path):
    sample = EXPECTED["samples"][name]
    series = SAMPLES / sample["path"]
    assert dumped_lines(series) == expected_lines()
    assert dumped_lines(series, "--iteration", 10) == expected_lines("10")
    listed = json_lines("pmd", "ls", series, "--json")[0]
    assert (listed["encoding"], listed["format"]) == (sample["encoding"], sample["engine"])
    for target, *options in (["a.h5"], ["a.bp5"], ["a.bp4", "--layout", "variables"]):
        tenlode("pmd", "convert", series, tmp_path / target, *options)
        assert dumped_lines(tmp_path / target) == expected_lines()
