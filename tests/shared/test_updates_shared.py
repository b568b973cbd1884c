"""The engine alone updates files by other writers, and changes nothing else in them."""

import runpy
import shutil

import h5py
import pytest

import editor as api
import numpy as np
from editor import Editor, Refused
from harness import ROOT

SHARED = ROOT.parent / "shared"
FILES = sorted(path for path in (SHARED / "data" / "hdf5").rglob("*") if h5py.is_hdf5(path))
JUDGE = runpy.run_path(str(SHARED / "tools" / "compare_copies.py"))
VALUES = np.arange(100)


def is_plain(text):
    return text.isascii() if isinstance(text, str | bytes) else False


def choose(facts):
    """A group, and tensors and attributes that have one name and that no value refers to."""
    names = [value for (_, aspect), value in facts.items() if aspect == "hard link"]
    values = repr([value for (_, aspect), value in facts.items() if aspect == "values"])
    groups = [w for w, aspect in facts if aspect == "order of links" and is_plain(w)]
    tensors = [w for w, aspect in facts if aspect == "chunks" and is_plain(w)]
    tensors = [w for w in tensors[:50] if names.count(w) == 1 and repr(w) not in values][:2]
    attrs = [w for w, aspect in facts if aspect == "shape" and isinstance(w, tuple)]
    attrs = [w for w in attrs if all(map(is_plain, w)) and w[0] not in tensors]
    return groups[-1], tensors, attrs[:1] + attrs[1:][-1:]


def change(editor, group, tensors, attrs):
    """Returns what was written and what was removed."""
    written = [b"/new tensor", group.rstrip(b"/") + b"/new in group", *tensors[:1]]
    for path in written:
        editor.write(path.decode(), VALUES)
    editor.commit()
    written_attrs = [(b"/", "new attribute"), (group, "new on group"), *attrs[:1]]
    for path, name in written_attrs:
        editor.write(path.decode(), VALUES, attr=name)
    for path in tensors[1:]:
        editor.remove(path.decode())
    for path, name in attrs[1:]:
        editor.remove(path.decode(), attr=name)
    return written + written_attrs, tensors[1:] + attrs[1:]


def apart_from(facts, touched):
    """The facts about all that was not touched."""
    kept = {}
    for (where, aspect), value in facts.items():
        if where in touched or (isinstance(where, tuple) and where[0] in touched):
            continue
        if aspect == "order of links":
            prefix = where.rstrip(b"/") + b"/"
            value = [n for n in value if not is_plain(n) or prefix + n.encode() not in touched]
        elif aspect == "order of attributes":
            value = [name for name in value if (where, name) not in touched]
        kept[where, aspect] = value
    return kept


@pytest.fixture
def editor():
    with Editor() as running:
        yield running


def test_nearly_all_files_take_changes_and_keep_the_rest(editor, tmp_path):
    shutil.copytree(SHARED / "data" / "hdf5", tmp_path / "files", copy_function=shutil.copyfile)
    refusals = {}
    for original in FILES:
        path = tmp_path / "files" / original.relative_to(SHARED / "data" / "hdf5")
        try:
            before = JUDGE["describe"](path)
        except JUDGE["UNREADABLE"]:
            before = None
        targets = choose(before) if before else (b"/", [], [])
        try:
            editor.open(path, api.UPDATE, backend=api.DIRECT, flags=api.NO_SYNC)
            written, removed = change(editor, *targets)
            editor.close()
        except Refused as refusal:
            refusals[path.name] = str(refusal)
            editor.discard()
        else:
            with h5py.File(path) as f:
                for where in written:
                    value = f[where[0]].attrs[where[1]] if isinstance(where, tuple) else f[where]
                    assert (value[...] == VALUES).all(), (original, where)
            if before:
                after, touched = JUDGE["describe"](path), written + removed
                assert not any((where, "shape") in after for where in removed), original
                changed = JUDGE["differences"](
                    apart_from(before, touched), apart_from(after, touched)
                )
                assert not changed, original
        shutil.copyfile(original, path)  # Others may have it for a source.
    print(f"{len(FILES) - len(refusals)} of {len(FILES)} taken;", *refusals.items(), sep="\n")
    assert len(refusals) <= 0.05 * len(FILES)
