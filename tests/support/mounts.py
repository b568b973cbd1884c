"""Runs the command line as if on an awkward mount: see tests/cli/faults/mounts.c."""

import os

from harness import run


def mounted(mount, *arguments, variables=(), **options):
    """Every word of `mount` must have had an effect."""
    env = os.environ | {"MOUNT": mount, "TENLODE_NO_SYNC": "0", "HDF5_USE_FILE_LOCKING": ""}
    done = run("tenlode_mounted", *arguments, env=env | dict(variables), **options)
    for word in mount.split():
        assert word == "watch" or f"[{word.partition('=')[0]}]" in done.err, (word, done.err)
    return done


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())
