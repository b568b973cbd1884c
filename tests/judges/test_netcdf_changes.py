"""netCDF4 opens, and appends to, its files after we have copied and changed them."""

import h5py
import netCDF4
import pytest

import numpy as np
from harness import tenlode
from hdf5_facts import changes, facts

MODELS = ("NETCDF4", "NETCDF4_CLASSIC")


def make(path, model):
    with netCDF4.Dataset(path, "w", format=model) as file:
        file.title = "ocean"
        for name, size in ("time", None), ("spare", 4), ("depth", 3), ("letters", 2), ("last", 5):
            file.createDimension(name, size)
        file.createVariable("depth", "f4", ("depth",))[:] = [5, 10, 20]
        file.createVariable("time", "S1", ("time", "letters"))
        salt = file.createVariable("salt", "f4", ("time", "depth"), zlib=True, fill_value=-1)
        salt[0], salt.units = [35, 36, 37], "psu"
        file.createVariable("heat", "i2", ("depth",))[:] = [1, 2, 3]
        file.createVariable("crs", "i4").name_of_grid = "plain"
        if model == "NETCDF4":
            pair = file.createCompoundType(np.dtype([("a", "i4"), ("b", "f8")]), "pair")
            ragged = file.createVLType("i4", "ragged")
            file.createEnumType("u1", "unused", {"no": 0})
            inner = file.createGroup("inner")
            inner.createVariable("pairs", pair, ("depth",))[0] = np.array((1, 2.0), pair.dtype)
            inner.createVariable("rows", ragged, ("depth",))[1] = np.array([7, 8], "i4")
            inner.createVariable("names", str, ("depth",))[2] = "deep"
    return path


def append(path):
    with netCDF4.Dataset(path, "a") as file:
        file["salt"][len(file.dimensions["time"])] = [1, 2, 3]
        file.createDimension("added", 2)
        file.createVariable("new", "f8", ("added", "depth"))[:] = 1
    with netCDF4.Dataset(path) as file:
        assert file["salt"].dimensions == ("time", "depth")
        assert file["salt"][-1].tolist() == [1, 2, 3]
        assert file["new"].shape == (2, 3)
        for group in file, *file.groups.values():
            for item in group, *group.variables.values():
                assert all(item.getncattr(name) is not None for name in item.ncattrs())
    tenlode("check", path)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("writer", ["direct", "libhdf5"])
@pytest.mark.parametrize("is_copied", [True, False])
def test_netcdf_appends_to_what_we_copied_and_changed(tmp_path, model, writer, is_copied):
    path = make(tmp_path / "in.nc", model)
    if is_copied:
        tenlode("convert", path, tmp_path / "out.nc", "--writer", writer)
        assert changes(facts(path), facts(tmp_path / "out.nc")) == {}
        path = tmp_path / "out.nc"
    for command, *arguments in [
        ("put", "salt", "--value", "[[1, 2, 3], [4, 5, 6]]"),
        ("put", "salt", "--value", "[7, 8, 9]", "--append"),
        ("put", "salt", "--attr", "units", "--text", "parts per thousand"),
        ("put", "/", "--attr", "history", "--text", "changed"),
        ("put", "crs", "--value", "4"),
        ("put", "extra", "--value", "[1.5, 2.5]"),
        ("put", "/", "--attr", "range", "--value", "[1.0, 2.0]"),
        ("rm", "heat"),
        ("rm", "last"),
        ("rm", "/", "--attr", "title"),
        ("mv", "crs", "grid"),
    ]:
        tenlode(command, path, *arguments, "--writer", writer)
    if model == "NETCDF4":
        for command, *arguments in ("rm", "unused"), ("put", "group/v", "--value", 1):
            tenlode(command, path, *arguments, "--writer", writer)
    append(path)
    with netCDF4.Dataset(path) as file:
        assert file["salt"][:3, 0].tolist() == [1, 4, 7]
        assert (file["salt"].units, file.history) == ("parts per thousand", "changed")
        assert (file["grid"][()], file["grid"].name_of_grid) == (4, "plain")
        assert "heat" not in file.variables
        if model == "NETCDF4":
            assert file["inner/rows"][1].tolist() == [7, 8]
            assert (file["inner/pairs"][0]["b"], file["inner/names"][2]) == (2, "deep")


@pytest.mark.parametrize(
    ("model", "command", "words"),
    [
        ("NETCDF4", ["rm", "depth"], "is a scale of"),
        ("NETCDF4", ["rm", "letters"], "netCDF dimension of /time"),
        ("NETCDF4_CLASSIC", ["rm", "spare"], "lose count"),
        ("NETCDF4", ["rm", "pair"], "type of /inner/pairs"),
        ("NETCDF4", ["rm", "depth", "--attr", "CLASS"], "its own records"),
        ("NETCDF4", ["put", "salt", "--attr", "DIMENSION_LIST", "--value", 1], "its own records"),
        ("NETCDF4", ["put", "/", "--attr", "m", "--value", "[[1], [2]]"], "more than one axis"),
        ("NETCDF4", ["put", "salt", "--attr", "_FillValue", "--value", "[1, 2]"], "one value"),
        ("NETCDF4", ["put", "spare", "--value", "[1, 2, 3, 4]"], "has no values"),
        ("NETCDF4", ["put", "depth", "--value", "[1, 2]"], "shape cannot change"),
        ("NETCDF4", ["mv", "depth", "inner/depth"], "needs the dimension /inner/depth"),
        ("NETCDF4", ["mv", "ragged", "other"], "type of /inner/rows"),
    ],
)
def test_what_would_break_the_file_is_refused(tmp_path, model, command, words):
    path = make(tmp_path / "a.nc", model)
    before = path.read_bytes()
    assert words in tenlode(command[0], path, *command[1:], status=2).err
    assert path.read_bytes() == before


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "value",
    [
        ["--text", ""],
        ["--text", "Grüße"],
        ["--value", '["a", "bb"]'],
        ["--value", "true"],
        ["--value", "[]"],
        ["--value", "[1, 2, 3]", "--as", "float16"],
        ["--value", "[1, 2, 3]", "--as", "bfloat16"],
        ["--value", "[1, 2, 3]", "--as", "longdouble"],
        ["--value", "[[1, 2]]", "--as", "complex64"],
        ["--value", "[1, 2, 3]", "--as", "uint64"],
        ["--value", '{"dtype": "int8", "shape": null, "values": []}'],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("place", [["odd"], ["salt", "--attr", "odd"]], ids=["tensor", "attribute"])
def test_any_value_is_refused_or_leaves_the_file_usable(tmp_path, model, value, place):
    path = make(tmp_path / "a.nc", model)
    done = tenlode("put", path, *place, *value, status=None)
    assert done.returncode == 0 or "netCDF" in done.err
    append(path)


def test_one_variable_copied_alone_opens(tmp_path):
    done = tenlode("cp", make(tmp_path / "in.nc", "NETCDF4"), "salt", tmp_path / "out.nc", status=1)
    assert "lacks /depth" in done.err
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        assert file["salt"][0].tolist() == [35, 36, 37]


def dimensions_in(path):
    """The names and lengths of each variable's dimensions, after netCDF has added to the file."""
    with netCDF4.Dataset(path, "a") as file:
        file.createDimension("probe", 7)
        file.createVariable("probed", "i4", ("probe",))[:] = 1
    with netCDF4.Dataset(path) as file:
        assert file["probed"].shape == (7,)
        return {
            f"{group.path}/{name}".lstrip("/"): list(
                zip(variable.dimensions, variable.shape, strict=True)
            )
            for group in (file, *file.groups.values())
            for name, variable in group.variables.items()
            if name != "probed"
        }


def make_with_a_grid(path):
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("run", 8)
        file.createVariable("run", "i4", ("run",))[:] = 1
        grid = file.createGroup("grid")
        for name, size in ("x", 6), ("y", 9):
            grid.createDimension(name, size)
        grid.createVariable("x", "f4", ("x", "y"))[:] = 2
        grid.createVariable("v", "f4", ("y", "x"))[:] = 3
        mixed = file.createGroup("mixed")
        mixed.createDimension("z", 11)
        mixed.createVariable("w", "f4", ("z", "run"))[:] = 4
    return path


@pytest.mark.parametrize("writer", ["direct", "libhdf5"])
def test_copied_dimensions_do_not_take_the_place_of_others(tmp_path, writer):
    source, path = make_with_a_grid(tmp_path / "in.nc"), make(tmp_path / "out.nc", "NETCDF4")
    before = dimensions_in(make(tmp_path / "same.nc", "NETCDF4"))
    tenlode("cp", source, "run", path, "--writer", writer)
    tenlode("cp", source, "grid", path, "--writer", writer)
    tenlode("cp", path, "depth", path, "height", "--writer", writer)
    assert dimensions_in(path) == {
        **before,
        "run": [("run", 8)],
        "height": [("height", 3)],
        "grid/x": [("x", 6), ("y", 9)],
        "grid/v": [("y", 9), ("x", 6)],
    }


@pytest.mark.parametrize("command", [["convert", "--exclude", "run"], ["cp", "mixed"]])
def test_a_variable_that_loses_one_dimension_still_opens(tmp_path, command):
    source, path = make_with_a_grid(tmp_path / "in.nc"), tmp_path / "out.nc"
    done = tenlode(command[0], source, *command[1:], path, status=1)
    assert "lacks /run" in done.err
    assert "so it has none" in done.err
    assert [size for _, size in dimensions_in(path)["mixed/w"]] == [11, 8]


def test_a_dimension_of_two_axes_copied_alone_becomes_a_plain_variable(tmp_path):
    path = tmp_path / "out.nc"
    done = tenlode("cp", make_with_a_grid(tmp_path / "in.nc"), "grid/x", path, "x", status=1)
    assert "so it is none itself" in done.err
    assert [size for _, size in dimensions_in(path)["x"]] == [6, 9]


@pytest.mark.parametrize("model", MODELS)
def test_netcdf_appends_after_a_dimension_is_left_out_or_all_are_replaced(tmp_path, model):
    source, path = make(tmp_path / "in.nc", model), tmp_path / "out.nc"
    tenlode("convert", source, path, "--exclude", "spare")
    append(path)
    path = make(tmp_path / "again.nc", model)
    tenlode("cp", source, "/", path, "--force")
    append(path)


@pytest.mark.parametrize(
    ("name", "words"),
    [("null", "has no shape"), ("matrix", "more than one axis"), ("group", "broken link")],
)
def test_cp_refuses_what_netcdf_could_not_read(tmp_path, name, words):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["null"], file["matrix"] = h5py.Empty("f4"), 1
        file["matrix"].attrs["m"] = np.eye(2)
        file["group/link"] = h5py.SoftLink("/matrix")
    path = make(tmp_path / "a.nc", "NETCDF4")
    before = path.read_bytes()
    assert words in tenlode("cp", tmp_path / "in.h5", name, path, status=2).err
    assert path.read_bytes() == before


def test_cp_keeps_a_variable_within_reach_of_its_dimensions(tmp_path):
    path = make_with_a_grid(tmp_path / "a.nc")
    assert "needs the dimension /grid/y" in tenlode("cp", path, "grid/v", path, "v", status=2).err
