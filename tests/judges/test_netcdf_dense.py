"""netCDF4 goes on with its own file after we have edited its dense links and attributes."""

import netCDF4
import pytest

import numpy as np
from editor import DIRECT, NO_SYNC, UPDATE, Editor


@pytest.mark.parametrize("count", [3, 200])
def test_netcdf_keeps_the_order_of_what_both_of_us_added(tmp_path, count):
    path, variables, attrs = tmp_path / "a.nc", {}, {}
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", None)
        file.createVariable("rows", "i4", ("time",))

    for turn in range(3):
        with netCDF4.Dataset(path, "a") as file:
            file["rows"][turn] = turn
            for i in range(count, 0, -1):
                name = f"theirs_{turn}_{i}"
                file.createVariable(name, "i4")[...] = variables[name] = i
                file.setncattr(name, attrs.setdefault(name, i))
        with Editor() as editor:
            editor.open(path, UPDATE, backend=DIRECT, flags=NO_SYNC)
            for name in list(variables)[::3]:
                editor.remove(f"/{name}")
                editor.remove("/", attr=name)
                del variables[name], attrs[name]
            for i in range(4 * count, 0, -1):
                name = f"ours_{turn}_{i}"
                editor.write(f"/{name}", np.int32(variables.setdefault(name, i)))
                editor.write("/", np.int32(attrs.setdefault(name, i)), attr=name)
                if i % 7 == 0:
                    editor.commit()
            editor.close()

    with netCDF4.Dataset(path, "a") as file:
        file["rows"][3] = 3
        file.last = attrs["last"] = 0
    with netCDF4.Dataset(path) as file:
        assert file["rows"][:].tolist() == [0, 1, 2, 3]
        found = [(name, int(v[...])) for name, v in file.variables.items() if name != "rows"]
        assert found == list(variables.items())
        assert [(name, file.getncattr(name)) for name in file.ncattrs()] == list(attrs.items())
