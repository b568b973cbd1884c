"""Fails each allocation, each read and each new descriptor of a command in turn.

The command must give its usual result, or an error that names the cause and leaves no output.
COPY is a file to update, which an error must leave as it was.
A build with AddressSanitizer also fails on any leak.
"""

import itertools
import os
import resource
import subprocess
import zipfile

import h5py
import pytest

import flat_models
import minmax_files
import numpy as np
from harness import program, tenlode

CAUSES = {"FAIL_ALLOCATION": ("memory",), "FAIL_READ": ("Input/output error",)}

COMMANDS = [
    "dump old.h5",
    "dump new.h5",
    "check new.h5",
    "ls -r -a old.h5",
    "get new.h5 external/numbers --slice 1:,::2 --as float64",
    "get old.h5 record --field inner.text",
    "diff old.h5 new.h5 /g",
    "convert old.h5 OUT.h5",
    "convert arrays.npz OUT.h5 --deflate 1",
    "convert dump.h5 OUT.npz --skip-unsupported",
    "put COPY a/b --value [[1,2],[3,4]] --append",
    "rm COPY g/packed",
    "get dump.h5 value/0 -o OUT.npy",
    "minmax ranges minmax.h5",
    "minmax merge minmax.bin minmax.h5 -o OUT.h5",
    "minmax merge minmax.h5 -o OUT.bin",
    "minmax plot minmax.bin -o OUT.svg",
    "minmax embed model.tflite minmax.bin -o OUT.tflite",
    "calib create -i numpy -l list.txt -p OUT.h5",
    "calib check calib.h5 --model model.tflite",
    "calib extract calib.h5 0 -o OUT.h5",
    "dumps list dump.h5",
    "keras summary legacy.h5",
    "keras export model.keras -o OUT.npz",
    "pmd dump series.h5",
    "pmd convert series.h5 OUT.h5",
]


def write_mixed(path, libver):
    numbers = np.arange(24, dtype=">i2").reshape(4, 6)
    record = np.dtype([("n", "u1"), ("inner", [("text", h5py.string_dtype()), ("v", "f4", (2,))])])
    with h5py.File(path, "w", libver=libver) as file:
        file["numbers"] = numbers
        file.create_dataset("g/packed", data=numbers, chunks=(3, 4), compression=1, shuffle=True)
        file.create_dataset("g/grows", data=numbers, chunks=(2, 6), maxshape=(None, 6))
        file.create_dataset("g/sparse", (9,), "f4", chunks=(2,), fillvalue=7)[3] = 1
        file["g/texts"] = ["one", "two"]
        file["record"] = np.array([(1, ("a", (2, 3)))], record)
        file["type"] = np.dtype("f8")
        for i in range(9):
            file[f"{'long' * 25}/{i}"] = h5py.SoftLink("/numbers")
            file["g"].attrs[f"a{i}"] = i if i else "text"
        if libver != "earliest":
            file["external"] = h5py.ExternalLink("old.h5", "/")
            file["again"] = file["g"]


def write_keras(folder):
    with h5py.File(folder / "legacy.h5", "w") as file:
        file.attrs["layer_names"] = ["dense"]
        file["dense/dense/kernel:0"] = np.ones((2, 2), "f4")
        file["dense"].attrs["weight_names"] = ["dense/kernel:0"]
    with h5py.File(folder / "weights.h5", "w") as file:
        file["layers/dense/vars/0"] = np.ones(2, "f4")
    with zipfile.ZipFile(folder / "model.keras", "w") as archive:
        layers = '[{"class_name": "Dense", "config": {"name": "first"}}]'
        archive.writestr("config.json", f'{{"config": {{"layers": {layers}}}}}')
        archive.writestr("metadata.json", '{"keras_version": "3.1.0"}')
        archive.write(folder / "weights.h5", "model.weights.h5")


def write_series(path):
    with h5py.File(path, "w") as file:
        file.attrs.update(openPMD="1.1.0", openPMDextension=np.uint32(0), basePath="/data/%T/")
        file.attrs.update(iterationEncoding="groupBased", iterationFormat="/data/%T/")
        file.attrs["meshesPath"] = "meshes/"
        file["data/0/meshes/rho"] = np.ones(3)
        file.create_group("data/0/meshes/level").attrs.update(value=1.0, shape=[3])
        file["notes"] = [1]
        file["data/0"].attrs.update(time=0.0, dt=1.0, timeUnitSI=1.0)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    write_mixed(folder / "old.h5", "earliest")
    write_mixed(folder / "new.h5", ("v110", "v110"))
    write_keras(folder)
    write_series(folder / "series.h5")
    row = np.arange(4, dtype="f4").reshape(1, 4)
    np.save(folder / "x.npy", row)
    np.savez(folder / "arrays.npz", x=row, names=np.array(["a", "bc"]))
    (folder / "list.txt").write_text("x.npy\nx.npy\n")
    tenlode("calib", "create", "-i", "numpy", "-l", "list.txt", "-p", "calib.h5", cwd=folder)
    tenlode("dumps", "create", "x=x.npy", "-o", "dump.h5", cwd=folder)
    runs = minmax_files.random_runs(1, 2, [minmax_files.input_(0), minmax_files.op(0)])
    minmax_files.write_hdf5(folder / "minmax.h5", runs)
    minmax_files.write_raw(folder / "minmax.bin", runs)
    flat_models.build(folder / "model.tflite", flat_models.chain(["in", "out"]))
    return folder


def attempt(command, inputs, outputs, before=None, **fault):
    """The exit status, what was printed and what was written; and the messages."""
    words = command.replace("OUT", str(outputs / "out")).replace("COPY", str(outputs / "copy"))
    original = (inputs / "old.h5").read_bytes()
    (outputs / "copy").write_bytes(original)
    done = subprocess.run(
        [program("tenlode_faulty"), *words.split(), "--threads", "1"],
        cwd=inputs,
        env=os.environ | fault,
        preexec_fn=before,
        capture_output=True,
        timeout=60,
    )
    written = {path.name: path.read_bytes() for path in outputs.iterdir()}
    for name in written:
        (outputs / name).unlink()
    if written["copy"] == original:
        del written["copy"]
    return (done.returncode, done.stdout, written), done.stderr.decode(errors="replace")


@pytest.mark.parametrize("fault", CAUSES)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_fault_gives_an_error_or_changes_nothing(inputs, tmp_path, command, fault):
    usual, messages = attempt(command, inputs, tmp_path)
    assert usual[0] == ("--skip-unsupported" in command), messages
    for number in itertools.count(1):
        result, messages = attempt(command, inputs, tmp_path, **{fault: str(number)})
        where = f"{fault}={number}: {messages}"
        assert "Sanitizer" not in messages and "runtime error" not in messages, where
        if "[fault]" not in messages:
            assert result == usual and number > 1, where
            return
        if result != usual:
            status, printed, written = result
            assert status in (1, 2) and not written, where
            assert any(cause in messages + printed.decode() for cause in CAUSES[fault]), where


@pytest.mark.parametrize("command", COMMANDS)
def test_a_lack_of_descriptors_is_named_as_the_cause(inputs, tmp_path, command):
    usual, _ = attempt(command, inputs, tmp_path)
    for most in range(4, 16):

        def limit(most=most):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

        result, messages = attempt(command, inputs, tmp_path, limit)
        if result == usual:
            return
        status, printed, written = result
        said = messages + printed.decode()
        assert status == 2 and not written and "Too many open files" in said, (most, said)
        assert "damage" not in said and "corrupt" not in said, (most, said)
    pytest.fail("it never had enough")
