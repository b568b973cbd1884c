"""Keras files of each generation, built with h5py as Keras writes them."""

import json
import zipfile

import h5py
import pytest

import numpy as np
from harness import READERS, json_lines, tenlode

RANDOM = np.random.default_rng(3)


def weight(*shape):
    return RANDOM.standard_normal(shape).astype("f4")


def summary(file, *arguments):
    return json_lines("keras", "summary", file, "--json", *arguments)


def listed(file, *arguments):
    return [(line["layer"], line["weight"]) for line in summary(file, *arguments)]


def exported(file, *arguments):
    out = file.with_name("out.npz")
    tenlode("keras", "export", file, "-o", out, "--force", "--no-sync", *arguments)
    with np.load(out) as arrays:
        return dict(arrays)


def assert_arrays(got, want):
    assert list(got) == list(want)
    for key, array in want.items():
        assert got[key].dtype == array.dtype and np.array_equal(got[key], array), key


def fixed(group, name, names):
    group.attrs[name] = np.array(names, "S") if names else []


def variable(group, name, names):
    group.attrs[name] = list(names)


def split(group, name, names):
    for number, part in enumerate(np.array_split(np.array(names, "S"), 12)):
        group.attrs[f"{name}{number}"] = part


def write_legacy(top, layers, write_names=variable):
    write_names(top, "layer_names", [name for name in layers if name != "top_level_model_weights"])
    for name, weights in layers.items():
        group = top.create_group(name)
        write_names(group, "weight_names", list(weights))
        for key, array in weights.items():
            group[key] = array


LAYERS = {
    "input": {},
    "zeta": {"zeta/kernel:0": weight(3, 2), "zeta/bias:0": weight(2)},
    "conv1/bn": {"conv1/bn/gamma:0": weight(2)},
    "inner": {"late/kernel:0": weight(2, 2), "early/kernel:0": weight(2, 1)},
    "alpha": {"alpha_W": weight(1, 1)},
    "top_level_model_weights": {"scale:0": weight()},
}
KEYS = ["zeta/kernel:0", "zeta/bias:0", "conv1/bn/gamma:0", "inner/late/kernel:0"]
KEYS += ["inner/early/kernel:0", "alpha/alpha_W", "top_level_model_weights/scale:0"]


@pytest.mark.parametrize("top", ["/", "/model_weights/"])
@pytest.mark.parametrize("write_names", [fixed, variable, split])
def test_legacy_weights_come_in_the_order_of_their_lists(tmp_path, write_names, top):
    with h5py.File(tmp_path / "m.h5", "w") as file:
        write_legacy(file.require_group(top), LAYERS, write_names)
    flat = [(layer, *item) for layer, weights in LAYERS.items() for item in weights.items()]
    want = [
        {"layer": layer, "weight": name, "path": f"{top}{layer}/{name}", "key": key}
        | {"dtype": "float32", "shape": list(array.shape), "order_is_guess": False}
        | {"variable": name.split("/")[-1].removesuffix(":0")}
        for (layer, name, array), key in zip(flat, KEYS, strict=True)
    ]
    for reader in READERS:
        assert summary(tmp_path / "m.h5", "--reader", reader) == want
    arrays = {key: item[2] for key, item in zip(KEYS, flat, strict=True)}
    assert_arrays(exported(tmp_path / "m.h5"), arrays)
    assert "only weights" in tenlode("keras", "config", tmp_path / "m.h5", status=2).err


def test_a_whole_legacy_model(tmp_path):
    config = json.dumps({"name": "é" + "x" * 1_000_000}, ensure_ascii=False)
    path = tmp_path / "m.h5"
    with h5py.File(path, "w") as file:
        file.attrs.update(model_config=config.encode(), training_config="{}", keras_version="2.9")
        write_legacy(file.create_group("model_weights"), {"d": {"d/k:0": np.ones(3, "f4")}})
        file["optimizer_weights/Adam/iter:0"] = np.int64(5)
        file["optimizer_weights"].attrs["weight_names"] = ["Adam/iter:0"]
    assert tenlode("keras", "config", path).out == config + "\n"
    assert tenlode("keras", "config", path, "--training").out == "{}\n"
    assert "3 parameters in 1 weight, saved by Keras 2.9" in tenlode("keras", "summary", path).out
    assert [line.get("optimizer") for line in summary(path, "--optimizer")] == [None, True]
    want = {"d/k:0": np.ones(3, "f2"), "optimizer_weights/Adam/iter:0": np.array(5)}
    assert_arrays(exported(path, "--optimizer", "--as", "float16"), want)


def test_keras_0(tmp_path):
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file.attrs["nb_layers"] = 11
        for k in range(11):
            file.create_group(f"layer_{k}").attrs["nb_params"] = count = 1 if k in (2, 10) else 0
            for n in range(count):
                file[f"layer_{k}/param_{n}"] = weight(2)
    assert listed(tmp_path / "m.h5") == [("layer_2", "param_0"), ("layer_10", "param_0")]


def layer(class_name, name, **config):
    return {"class_name": class_name, "config": {"name": name, **config}}


CONFIG = layer(
    "Functional",
    "net",
    layers=[
        layer("InputLayer", "in"),
        layer("PReLU", "first", limit=float("-inf"), mask=float("nan"), seed=1 << 70),
        layer("Conv2DTranspose", 'say "NaN"'),
        layer("Sequential", "inner", layers=[layer("Dense", "z"), layer("Custom>LSTM", "a")]),
        layer("TimeDistributed", "each", layer=layer("Dense", "step")),
        *[layer("Dense", f"d{11 - i}") for i in range(12)],
    ],
)

# The path, the real name and the number of weights of each object, in the model's order.
OBJECTS = [
    ("", "net", 1),
    ("layers/input_layer", "in", 0),
    ("layers/p_re_lu", "first", 12),
    ("layers/conv2d_transpose", 'say "NaN"', 2),
    ("layers/sequential", "inner", 0),
    ("layers/sequential/layers/dense", "inner/z", 1),
    ("layers/sequential/layers/lstm", "inner/a", 1),
    ("layers/time_distributed", "each", 0),
    ("layers/time_distributed/layer", "each/step", 1),
    *[(f"layers/dense_{i}".removesuffix("_0"), f"d{11 - i}", 1) for i in range(12)],
]


def write_vars(path, objects, has_names=True):
    """Returns the weights by the key that they should get."""
    arrays = {}
    with h5py.File(path, "w") as file:
        for place, name, count in objects:
            group = file.create_group(f"{place}/vars")
            if has_names:
                group.attrs["name"] = name.split("/")[-1]
            for number in range(count):
                group[str(number)] = arrays[f"{name}/{number}"] = weight(2, 3)
    return arrays


def pack(folder, compression=zipfile.ZIP_STORED, config=CONFIG):
    (folder / "metadata.json").write_text('{"keras_version": "3.1.0"}')
    (folder / "config.json").write_text(json.dumps(config))
    with zipfile.ZipFile(folder / "m.keras", "w", compression) as archive:
        for name in ("metadata.json", "config.json", "model.weights.h5"):
            archive.write(folder / name, name)
    return folder / "m.keras"


@pytest.mark.parametrize("has_names", [True, False])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_keras_archive_takes_its_order_from_the_config(tmp_path, compression, has_names):
    weights = tmp_path / "model.weights.h5"
    want = write_vars(weights, [*OBJECTS, ("optimizer", "adam", 0)], has_names)
    with h5py.File(weights, "a") as file:
        file["optimizer/vars/0"] = 0
    archive = pack(tmp_path, compression)
    assert_arrays(exported(archive), want)
    for reader in READERS:
        assert ["/".join(pair) for pair in listed(archive, "--reader", reader)] == list(want)
    assert summary(archive, "--optimizer")[-1]["path"] == "/optimizer/vars/0"
    assert summary(tmp_path) == summary(archive)
    assert tenlode("keras", "config", archive).out == json.dumps(CONFIG) + "\n"
    out = tenlode("keras", "summary", archive).out
    assert "Keras 3.1.0" in out and "does not record" not in out


def test_weights_alone_go_by_key_and_say_so(tmp_path):
    objects = [
        ("layers/bidirectional", "bi", 0),
        ("layers/bidirectional/forward_layer", "bi/fw", 1),
        ("layers/bidirectional/backward_layer", "bi/bw", 1),
        ("layers/dense", "c", 1),
        ("layers/dense_2", "b", 1),
        ("layers/dense_10", "a", 1),
        ("blocks/dense", "d", 1),
    ]
    path = tmp_path / "m.weights.h5"
    want = write_vars(path, objects)
    assert_arrays(exported(path), want)
    assert "does not record the order" in tenlode("keras", "summary", path).out
    write_vars(path, objects, has_names=False)
    assert [name for name, _ in listed(path)][1::2] == [
        "bidirectional/backward_layer",
        "dense_2",
        "blocks/dense",
    ]


def test_built_in_layers_get_names_and_custom_ones_a_guess(tmp_path):
    parts = ("query", "key", "gate", "value", "output")
    objects = [
        *[(f"layers/grouped_query_attention/_{part}_dense", f"gqa/{part}", 2) for part in parts],
        ("layers/batch_normalization", "bn", 3),
        ("layers/adapter/up", "mine/dense_9", 1),
        ("layers/adapter/down", "mine/dense_10", 1),
    ]
    owners = [("layers/grouped_query_attention", "gqa", 0), ("layers/adapter", "mine", 0)]
    want = write_vars(tmp_path / "model.weights.h5", objects + owners)
    with h5py.File(tmp_path / "model.weights.h5", "a") as file:
        file.create_group("layers/dense/vars").attrs["name"] = "int8"
        for n, array in enumerate([np.ones((2, 3), "i1"), weight(3), weight(3)]):
            file[f"layers/dense/vars/{n}"] = array
        want |= {f"int8/{n}": file[f"layers/dense/vars/{n}"][()] for n in (1, 0, 2)}
    entries = [
        layer("GroupQueryAttention", "gqa"),
        layer("BatchNormalization", "bn", scale=False),
        layer("Adapter", "mine") | {"module": None},
        layer("Dense", "int8"),
    ]
    archive = pack(tmp_path, config=layer("Functional", "net", layers=entries))
    assert_arrays(exported(archive), want)
    names = ["kernel", "bias"] * 5 + ["beta", "moving_mean", "moving_variance"]
    names += ["kernel", "kernel", "bias", "kernel", "kernel_scale"]
    lines = summary(archive)
    assert [line["variable"] for line in lines] == names
    guessed = [line["key"] for line in lines if line["order_is_guess"]]
    assert guessed == ["mine/dense_9/0", "mine/dense_10/0"]
    assert "mine/dense_9 (?)" in tenlode("keras", "summary", archive).out

    alone = {line["key"]: line["variable"] for line in summary(tmp_path / "model.weights.h5")}
    assert [alone[f"bn/{n}"] for n in range(3)] == [None, "moving_mean", "moving_variance"]


def test_shards_are_joined_and_stay_in_their_folder(tmp_path):
    (tmp_path / "in").mkdir()
    want = write_vars(tmp_path / "in" / "0.h5", [("layers/dense", "d", 1)])
    with h5py.File(tmp_path / "in" / "1.h5", "w") as file:
        file["layers/dense/vars/1"] = want["d/1"] = weight(2)
    index = tmp_path / "in" / "m.weights.json"
    index.write_text(json.dumps({"weight_map": {"a": "0.h5", "b": ["0.h5", "1.h5"]}}))
    assert_arrays(exported(index), want)
    write_vars(tmp_path / "other.h5", [("layers/dense", "d", 1)])
    index.write_text(json.dumps({"weight_map": {"a": ["0.h5", "../other.h5"]}}))
    assert "outside" in tenlode("keras", "summary", index, status=2).err
    done = tenlode("keras", "summary", index, "--allow-outside", status=2)
    assert "more than one shard" in done.err
    index.write_text("{}")
    assert "no weight_map" in tenlode("keras", "summary", index, status=2).err


def test_bfloat16_strings_and_a_weight_of_several_blocks(tmp_path):
    halves = np.array([[1.5, -2, 0.25]], "f4")
    large = np.arange(5 << 20, dtype="f4").reshape(5, -1)
    with h5py.File(tmp_path / "m.weights.h5", "w") as file:
        file["vars/0"] = (halves.view("u4") >> 16).astype("u2").view("V2")
        file["vars/0"].attrs["dtype"] = "bfloat16"
        file["vars/1"] = ["the", "é"]
        file["vars/2"] = large
    first = summary(tmp_path / "m.weights.h5")[0]
    assert (first["dtype"], first["shape"]) == ("bfloat16", [1, 3])
    want = {"model/0": halves, "model/1": np.array(["the", "é"]), "model/2": large}
    assert_arrays(exported(tmp_path / "m.weights.h5"), want)


def test_names_from_the_file_are_harmless_and_never_clash(tmp_path):
    path = tmp_path / "m.weights.h5"
    with h5py.File(path, "w") as file:
        for number, name in enumerate(["../../x", "/abs\\..", "same", "same", "same", "\x1b[2J"]):
            file[f"layers/dense_{number}/vars/0"] = number
            file[f"layers/dense_{number}/vars"].attrs["name"] = name
    keys = ["__/__/x/0", "abs/__/0", "same/0", "same/0~2", "same/0~3", "_[2J/0"]
    assert_arrays(exported(path), {key: np.array(number) for number, key in enumerate(keys)})
    assert "\x1b" not in tenlode("keras", "summary", path).out


def refusal(path):
    out = path.with_name("out.npz")
    done = tenlode("keras", "export", path, "-o", out, status=2)
    assert not out.exists()
    return done.err


def test_damaged_legacy_files(tmp_path):
    path = tmp_path / "m.h5"
    for words, spoil in {
        "weight_names has 'd/k:0', which is not in": lambda file: file["d"].pop("d/k:0"),
        "layer_names has 'd', which is not in": lambda file: file.pop("d"),
        "has no weight_names": lambda file: file["d"].attrs.pop("weight_names"),
        "is no tensor": lambda file: file["d"].attrs.create("weight_names", ["d"]),
    }.items():
        with h5py.File(path, "w") as file:
            write_legacy(file, {"d": {"d/k:0": weight(1)}})
            spoil(file)
        assert words in refusal(path)


def test_damaged_archives(tmp_path):
    write_vars(tmp_path / "model.weights.h5", OBJECTS)
    archive = pack(tmp_path)
    content = bytearray(archive.read_bytes())
    content[len(content) // 2] ^= 1
    archive.write_bytes(content)
    assert "model.weights.h5: damaged ZIP archive: CRC error" in refusal(archive)
    archive.write_bytes(content[:-100])
    assert "cut short" in refusal(archive)

    (tmp_path / "config.json").write_text("{")
    assert "config.json: not JSON" in tenlode("keras", "summary", tmp_path, status=2).err
    with h5py.File(tmp_path / "model.weights.h5", "a") as file:
        file["layers/loop"] = file["layers"]
    assert "refuses links" in refusal(pack(tmp_path))
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("model.weights.npz", b"PK")
    assert "pickled" in refusal(archive)
    np.savez(tmp_path / "a.npz", x=1)
    assert "looks like a NumPy file" in refusal(tmp_path / "a.npz")


def test_export_refuses_the_model_itself_and_other_formats(tmp_path):
    model = tmp_path / "model.h5"
    with h5py.File(model, "w") as file:
        file["layers/dense/vars/0"] = [1.0]
    for name, words in (("model.h5", "is the input too"), ("w.safetensors", "not .safetensors")):
        done = tenlode("keras", "export", model, "-o", tmp_path / name, "--force", status=2)
        assert words in done.err
    assert list(tmp_path.iterdir()) == [model]


def test_both_halves_of_a_bidirectional_take_their_names_from_the_config(tmp_path):
    def layer(class_name, name, **more):
        return {"class_name": class_name, "config": {"name": name, **more}}

    halves = [(f"layers/bidirectional/{side}_layer", side, 1) for side in ("forward", "backward")]
    write_vars(tmp_path / "model.weights.h5", halves, has_names=False)
    both = layer("Bidirectional", "bi", layer=layer("GRU", "fw"), backward_layer=layer("GRU", "bw"))
    (tmp_path / "config.json").write_text(json.dumps(layer("Sequential", "top", layers=[both])))
    assert [name for name, _ in listed(tmp_path)] == ["bi/fw", "bi/bw"]


@pytest.mark.parametrize(
    ("names", "is_guess"),
    [
        (["dense_9", "dense_10", "dense_12"], False),
        (["dense_2", "dense_1", "dense"], True),
        (["dense", "dense_2", "dense_1"], True),
        (["up_3", "up_2", "up_1"], False),
    ],
)
def test_a_list_that_is_not_in_the_order_of_making_is_a_guess(tmp_path, names, is_guess):
    keys = ["dense", "dense_1", "dense_2"]
    layers = [(f"layers/mine/blocks/{key}", name, 1) for key, name in zip(keys, names, strict=True)]
    write_vars(tmp_path / "m.weights.h5", layers)
    lines = json_lines("keras", "summary", tmp_path / "m.weights.h5", "--json")
    assert [line["order_is_guess"] for line in lines] == [is_guess] * 3
    assert [line["layer"].split("/")[-1] for line in lines] == names
