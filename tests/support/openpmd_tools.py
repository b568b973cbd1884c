"""Runs the programs that the openPMD tests share."""

import json
import subprocess
import sys

import openpmd_model as model
from harness import ROOT, json_lines, run

PEER = ROOT / "tests" / "support" / "openpmd_peer.py"


def drive(job, name, *words, encoding="auto", layout="native", **options):
    """Has driver_openpmd write, append to or restart a series."""
    words = words or model.ITERATIONS
    return run("driver_openpmd", job, name, encoding, layout, *words, **options)


def pmd_dump(name, *arguments, **options):
    return json_lines("pmd", "dump", name, *arguments, **options)


def expected(*iterations):
    return model.lines(model.series(iterations or model.ITERATIONS))


def peer(job, name, how, config=None, python=sys.executable):
    """Runs openPMD-api, which must have nothing to complain of, and returns the lines it read."""
    command = [python, "-B", PEER, job, name, how, json.dumps(config or {})]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr[-2000:]
    assert job == "write" or "Cannot read" not in done.stderr, done.stderr
    return model.parse(done.stdout) if job == "read" else None
