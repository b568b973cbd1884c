"""Interrupts a job of several commits, and its recovery, at every call. A reader runs beside it.

TENLODE_CRASHES is the least number of interruptions in all, such as 10000. Without it, the tests
take every few calls once.
"""

import errno
import itertools
import os

import pytest

import editor as api
import numpy as np
from crashing import after_power_cut, is_fenced, recorded_calls
from editor import Died, Editor, Refused
from stepping import make_first_step, running, step_by_editor, step_by_h5py, write_step

KINDS = ["kill", "tear", "once", "onward", "power cut"]
WANTED = -(-int(os.environ.get("TENLODE_CRASHES", "0")) // len(KINDS))
STEPS = 4
SETTINGS = [
    ({"libver": "earliest"}, {}),
    ({"libver": ("v110", "v110"), "userblock_size": 512}, {"update_memory": 10_000}),
    ({"libver": "earliest"}, {"backend": api.LIBHDF5}),
    ({"libver": ("v110", "v110")}, {"flags": api.NO_SYNC}),
]


class Trial:
    def __init__(self, editor, path):
        self.editor, self.path, self.count = editor, path, 0

    def put(self, image):
        """As another file, so that the reader sees no write of ours."""
        self.path.with_suffix(".new").write_bytes(image)
        self.path.with_suffix(".new").replace(self.path)

    def job(self, victim, options):
        """`ended` gets the number of calls up to the end of each commit."""
        self.ended = []
        victim.open(self.path, api.UPDATE, **options)
        for step in range(1, STEPS + 1):
            write_step(victim, step)
            (victim.commit if step < STEPS else victim.close)()
            self.ended.append(victim.calls)

    def interrupt(self, work, kind, at):
        """Gives the number of calls if the fault was never reached, and the error's message."""
        with Editor() as victim:
            victim.fault(kind=kind, at=at, errno=errno.ENOSPC)
            try:
                work(victim)
            except Died:
                return None, None
            except Refused as error:
                assert "No space left on device" in str(error)
                return None, str(error)
            return victim.calls if victim.calls <= at else None, None

    def settle(self, allowed):
        """A reader's step is the one that a recovery leaves, and h5py is refused or agrees."""
        self.count += 1
        self.editor.open(self.path, api.READ)
        step = step_by_editor(self.editor)
        self.editor.close()
        assert step in allowed
        if is_fenced(self.path):
            with pytest.raises(OSError, match="bad superblock version number"):
                step_by_h5py(self.path)
        else:
            assert step_by_h5py(self.path) == step
        self.editor.recover(self.path)
        assert step_by_h5py(self.path) == step and b"TNLDUNDO" not in self.path.read_bytes()
        return step

    def fault_recovery(self, image, step, kind, places):
        for at in places:
            self.put(image)
            calls, _ = self.interrupt(lambda victim: victim.recover(self.path), kind, at)
            self.settle([step])
            if calls is not None:
                return

    def fault_job(self, first, options, kind, places):
        for at in places():
            self.put(first)
            calls, message = self.interrupt(lambda victim: self.job(victim, options), kind, at)
            done, image = len(self.ended), self.path.read_bytes()
            was_fenced = is_fenced(self.path)
            is_undone = message is not None and "tenlode recover" not in message
            step = self.settle([done] if is_undone else [done, done + 1])
            if was_fenced and (WANTED or at % 4 == 0):
                self.fault_recovery(image, step, kind, places())
            if calls is not None:
                return

    def record(self, image, work):
        self.put(image)
        with Editor() as recorder:
            recorder.record(name=str(self.path.with_suffix(".calls")))
            work(recorder)
        return list(recorded_calls(self.path.with_suffix(".calls")))

    def cut_power(self, first, options, rng, places):
        calls = self.record(first, lambda recorder: self.job(recorder, options))
        for count in itertools.takewhile(lambda at: at <= len(calls), places()):
            image = after_power_cut(first, calls[:count], rng)
            done = sum(end <= count for end in self.ended)
            self.put(image)
            was_fenced = is_fenced(self.path)
            step = self.settle([done, done + 1])
            if was_fenced and rng.random() < 0.3:
                recovery = self.record(image, lambda recorder: recorder.recover(self.path))
                for part in range(len(recovery) + 1):
                    self.put(after_power_cut(image, recovery[:part], rng))
                    self.settle([step])


@pytest.mark.parametrize("kind", KINDS)
def test_no_commit_is_lost_and_no_reader_sees_a_mixture(editor, tmp_path, kind):
    trial, rng = Trial(editor, tmp_path / "file.h5"), np.random.default_rng(KINDS.index(kind))
    firsts = [make_first_step(trial.path, **made) for made, _ in SETTINGS]

    def places():
        return itertools.count() if WANTED else itertools.count(int(rng.integers(9)), 9)

    with running("watch", trial.path) as reader:
        while trial.count < max(WANTED, 1):
            for first, (_, options) in zip(firsts, SETTINGS, strict=True):
                if kind != "power cut":
                    trial.fault_job(first, options, kind, places)
                elif "flags" not in options:
                    trial.cut_power(first, options, rng, places)
    whole, stale, steps = reader.numbers
    print(f"{trial.count} interruptions; {whole} whole reads of {steps} steps, {stale} stale")
    assert whole > 0 and steps > STEPS
