"""Writes small models into FOLDER: both dialects, newer fields, outer data and ZIP trailers."""

import importlib
import sys
import zipfile
from pathlib import Path
from unittest import mock

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
models = importlib.import_module("flat_models")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for suffix in models.DIALECTS:
        models.build(folder / f"rich{suffix}", models.rich_model(suffix))
        models.build(folder / f"newer{suffix}", models.newer_model(), **models.NEWER)

    lstm = models.chain(["x", "y"]) | {"codes": [{"code": 44}]}
    (graph,) = lstm["subgraphs"]
    graph["tensors"] += [models.tensor("state", is_variable=True), models.tensor("gate")]
    graph["operators"][0] |= {"inputs": [0, -1, 2], "intermediates": [3]}
    models.build(folder / "lstm.tflite", lstm)

    source = models.chain(["x", "y"]) | {"buffers": [{"offset": 512, "size": 8}]}
    outer = models.build(folder / "outer.tflite", source)
    outer.write_bytes(outer.read_bytes().ljust(520, b"\0"))

    for name, limit in (("zip.tflite", 1 << 30), ("zip64.tflite", 10)):
        path = models.build(folder / name, models.chain(["x"]))
        with mock.patch("zipfile.ZIP64_LIMIT", limit), zipfile.ZipFile(path, "a") as archive:
            archive.writestr(zipfile.ZipInfo("labels"), "cat")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
