"""The variables layout, judged by openPMD-api 0.14.5: version 0.17 cannot open it.

TENLODE_OPENPMD014_PYTHON names the interpreter of environment-openpmd014.yml.
"""

import os

import pytest

import openpmd_h5py
import openpmd_model as model
from harness import tenlode
from openpmd_tools import drive, expected, peer, pmd_dump

pytestmark = pytest.mark.parametrize("encoding", ["group", "file", "variable"])


def old_peer(*arguments):
    return peer(*arguments, python=os.environ["TENLODE_OPENPMD014_PYTHON"])


def name_for(folder, encoding, extension="bp"):
    return folder / f"series{'_%06T' if encoding == 'file' else ''}.{extension}"


def as_bp(folder):
    """0.14.5 knows only the extension .bp, and its ADIOS2 reads only BP4."""
    for each in folder.glob("*.bp4"):
        each.rename(each.with_suffix(".bp"))


def test_it_reads_what_we_write(tmp_path, encoding):
    drive("write", name_for(tmp_path, encoding, "bp4"), encoding=encoding, layout="variables")
    as_bp(tmp_path)
    model.assert_holds(old_peer("read", name_for(tmp_path, encoding), "read_only"), expected())


def test_it_reads_what_we_convert_as_the_environment_asks(tmp_path, encoding):
    source = openpmd_h5py.write(tmp_path / "source.h5", model.series())
    environment = {**os.environ, "OPENPMD_NEW_ATTRIBUTE_LAYOUT": "1"}
    target = name_for(tmp_path, encoding, "bp4")
    tenlode("pmd", "convert", source, target, "--encoding", encoding, env=environment)
    assert '"variables"' in tenlode("pmd", "ls", target, "--json").out
    as_bp(tmp_path)
    model.assert_holds(old_peer("read", name_for(tmp_path, encoding), "read_only"), expected())


def test_what_it_writes_is_read_and_rescued_for_todays_openpmd_api(tmp_path, encoding):
    name = name_for(tmp_path, encoding)
    config = {"adios2": {"schema": 20210209, "engine": {"type": "bp4", "usesteps": True}}}
    old_peer("write", name, encoding, config)
    model.assert_holds(pmd_dump(name), expected())
    tenlode("pmd", "convert", name, tmp_path / "rescued.bp5", "--layout", "native")
    model.assert_holds(peer("read", tmp_path / "rescued.bp5", "read_linear"), expected())
