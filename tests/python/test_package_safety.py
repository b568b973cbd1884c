"""Misuse raises, threads and forks do no harm, Ctrl-C gets through, and nothing leaks."""

import contextlib
import ctypes
import gc
import io
import os
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import h5py
import pytest

import numpy as np
import tenlode
import test_package_types as kinds
from hdf5_patching import IS_SANITIZED
from package_support import python, tree

ROWS = np.arange(64 * 512).reshape(64, 512)


@pytest.fixture
def rows(path):
    with tenlode.File(path, "w", sync=False) as f:
        f.create_dataset("x", data=ROWS, chunks=(4, 512), compression="gzip").attrs["a"] = "text"
    return path


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_nothing_works_after_close_and_nothing_crashes(rows, mode):
    f = tenlode.File(rows, mode)
    x = f["x"]
    attrs, view, axis = x.attrs, x.astype("f8"), x.dims[0]
    f.close()
    f.close()
    for use in (
        lambda: x[0],
        lambda: x.shape,
        lambda: x.__setitem__(0, ROWS[0]),
        lambda: f["x"],
        lambda: f.__setitem__("y", ROWS),
        lambda: list(f),
        lambda: f.read_many(["x"]),
        lambda: attrs["a"],
        lambda: view[0],
        lambda: axis.label,
        f.flush,
    ):
        with pytest.raises(ValueError, match="closed"):
            use()
    assert not (f or x or "x" in f) and x.name is None
    assert all("losed" in repr(each) for each in (f, x, attrs, axis))


JUNK = [None, -1, 2**70, 0.5, "", "a\0b", b"\xff", "\udcff", [[1], [1, 2]], (0,) * 70, {}, object()]


@pytest.mark.filterwarnings("ignore")
def test_every_method_survives_any_arguments(rows):
    f = tenlode.File(rows, "r+", sync=False)
    unbound = [kind.__new__(kind) for kind in (tenlode.File, tenlode.Dataset)]
    junk = [*JUNK, "x", f["x"], *unbound]
    calls = 0
    for target in (f["x"], f["x"].attrs, f["x"].dims[0], f.create_group("g"), *unbound):
        names = [name for name in dir(target) if name[0] != "_" or name.endswith("item__")]
        for name in names:
            for arguments in [(), *((a,) for a in junk), *((n, a) for n in ("n", 0) for a in junk)]:
                with contextlib.suppress(Exception):
                    calls += 1
                    getattr(target, name)(*arguments)
    assert calls > 4000
    f.close()
    with h5py.File(rows) as judged:
        assert judged["x"].shape == ROWS.shape


def test_a_damaged_file_raises_with_the_librarys_words(rows):
    content = rows.read_bytes()
    rows.write_bytes(content[: len(content) // 2])
    with pytest.raises(OSError, match=r"a\.h5: .*cut short"):
        tenlode.File(rows)["x"][()]
    with pytest.raises(FileNotFoundError, match="none.h5"):
        tenlode.File(rows.with_name("none.h5"))


class Failing(io.BytesIO):
    """Raises from its call number `left`, and from every one after that."""

    left = 10**9

    def _count(self):
        self.left -= 1
        if self.left < 0:
            raise ZeroDivisionError("the file object's own")

    def readinto(self, room):
        self._count()
        return super().readinto(memoryview(room)[:3000])

    def write(self, data):
        self._count()
        return super().write(data[:3000])


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_what_a_file_object_raises_comes_through_at_every_call(rows, mode):
    for left in range(1000):
        source = Failing(rows.read_bytes())
        source.left = left
        try:
            with tenlode.File(source, mode) as f:
                assert np.array_equal(f["x"][::9], ROWS[::9])
                if mode == "r+":
                    f["y"] = ROWS[0]
        except (ZeroDivisionError, OSError) as error:
            assert ZeroDivisionError in (type(error), type(error.__context__))
        else:
            break
    assert 2 < left < 999
    with h5py.File(io.BytesIO(source.getvalue())) as f:
        assert list(f) == ["x", "y"][: len(mode)]


def test_a_file_object_cannot_close_its_file_from_within_a_read(rows):
    class Closing(io.BytesIO):
        file = None

        def readinto(self, room):
            if self.file is not None:
                self.file.close()
            return super().readinto(room)

    source = Closing(rows.read_bytes())
    source.file = f = tenlode.File(source)
    with pytest.raises(RuntimeError, match="from within a call"):
        f["x"][()]
    f.close()


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_closing_waits_for_the_reads_of_other_threads(rows, mode):
    def read_until_closed(x, begun):
        with pytest.raises(ValueError, match="closed"):
            for i in range(10**9):
                assert np.array_equal(x[i % 64 :], ROWS[i % 64 :])
                if i == 2:
                    begun.release()

    for _ in range(5):
        f, begun = tenlode.File(rows, mode, sync=False), threading.Semaphore(0)
        with ThreadPoolExecutor(5) as pool:
            jobs = [pool.submit(read_until_closed, f["x"], begun) for _ in range(3)]
            assert all(begun.acquire(timeout=60) for _ in range(3))
            jobs += [pool.submit(f.close), pool.submit(f.close)]
            assert [job.result() for job in jobs] == [None] * 5


def test_threads_write_one_file_through_several_handles(file, path):
    def write(thread):
        with tenlode.File(path, "a") as own:
            for i in range(100):
                own.require_group(f"g{i % 3}")[f"{thread}-{i}"] = ROWS[thread]
                file[f"t{thread}"] = file[f"g{i % 3}/{thread}-{i}"][()]
                del file[f"t{thread}"]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert sum(map(len, file.values())) == 400 and np.array_equal(file["g0/3-99"], ROWS[3])


def test_other_threads_run_during_a_read(rows):
    """With the interval so long, the other thread gets the GIL only if a read gives it up."""
    ran, interval = [], sys.getswitchinterval()
    go = threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.append(True))
    with tenlode.File(rows) as f:
        x = f["x"]
        sys.setswitchinterval(1000)
        try:
            other.start()
            go.set()
            for _ in range(100_000):
                if not ran:
                    x[()]
            assert ran
        finally:
            sys.setswitchinterval(interval)
            other.join()


@pytest.mark.parametrize("options", ["", "backend='libhdf5'", "swmr=True"])
def test_a_forked_child_reads_on_but_leaves_the_writer_alone(rows, options):
    code = f"""
        import os, sys, threading, warnings, tenlode
        warnings.simplefilter("ignore", DeprecationWarning)
        x = tenlode.File(sys.argv[1], {options})["x"]
        writer = tenlode.File(sys.argv[1] + ".new", "w", sync=False)
        writer["a"] = 1
        def read():
            while True:
                x[()]
        threading.Thread(target=read, daemon=True).start()
        for i in range(3):
            if not os.fork():
                try:
                    writer["b"] = 2
                except RuntimeError:
                    sys.exit(int(x[i:].sum() != sum(range(512 * i, 512 * 64))))
                sys.exit(2)
            assert os.wait()[1] == 0
        assert not os.path.exists(sys.argv[1] + ".new")
        """
    python(code, rows)
    with h5py.File(f"{rows}.new") as f:
        assert list(f) == ["a"]


@pytest.mark.parametrize("call", ["f['large'][()]", "tenlode.diff(f['virtual'], f['virtual'])"])
def test_a_signal_ends_a_long_call(path, call):
    """The read would take 2 GiB of memory to finish, and the comparison many minutes."""
    with tenlode.File(path, "w", sync=False) as f:
        large = f.create_dataset("large", (2048, 1 << 20), "u1", chunks=(1, 1 << 20), fillvalue=1)
        with f.build_virtual_dataset("virtual", (4096, *large.shape), "u1") as layout:
            for i in range(4096):
                layout[i] = tenlode.VirtualSource(large)
    code = f"""
        import resource, signal, sys, tenlode
        f = tenlode.File(sys.argv[1], threads=1)
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.005)
            {call}
        except KeyboardInterrupt:
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
        """
    assert int(python(code, path).stdout) < 1 << 20  # KiB


def exercise(folder):
    for write in kinds.WRITERS:
        with tenlode.File(folder / "leak.h5", "w", sync=False) as f:
            write(tenlode, f)
            tree(f)
            repr(f)
    with tenlode.File(io.BytesIO(), "w") as f, f.transaction():
        x = f.create_dataset("x", data=ROWS[:4, :4])
        x[[1, 0], 1:] = x[[0, 1], 1:]
        f.read_many(["x"]), f.read_stacked(["x"]), tenlode.diff(f, f, metrics=True)
        for bad in JUNK:
            for use in (x.__getitem__, f.__getitem__, x.attrs.__getitem__, x.resize, f.read_many):
                with contextlib.suppress(Exception):
                    use(bad)


def bytes_from_malloc():
    class Facts(ctypes.Structure):
        _fields_ = [("counts", ctypes.c_size_t * 10)]

    process = ctypes.CDLL(None)
    if IS_SANITIZED:
        return getattr(process, "__sanitizer_get_current_allocated_bytes")()  # noqa: B009
    process.mallinfo2.restype = Facts
    return process.mallinfo2().counts[7]


def growth(read):
    before = bytes_from_malloc()
    for _ in range(1000):
        read()
    return bytes_from_malloc() - before


def test_the_librarys_results_are_released(file):
    x = file.create_dataset("x", data=["a" * 500], maxshape=(None,), fillvalue="b")
    x.make_scale("s" * 500)
    y = file.create_dataset("y", data=[1])
    y.dims[0].attach_scale(x)
    reading = [lambda: x[0], lambda: x.dtype, lambda: x.chunks, lambda: x.fillvalue, y.dims[0].keys]
    reading += [lambda: len(file), lambda: "x" in file, lambda: list(file), lambda: y[[0]]]
    for read in [*reading, lambda: file.read_many(["y"]), lambda: file["y"]]:
        # Python's lists of free objects fill up first.
        assert any(growth(read) < 8 * 1000 for _ in range(5))


def test_references_memory_and_descriptors_do_not_leak(tmp_path):
    """A lost reference in any call shows in every round. NumPy's caches only grow now and then."""
    shared = [np.dtype(name) for name in kinds.NUMBERS] + [
        tenlode.Dataset,
        tenlode.Group,
        *JUNK[4:],
    ]

    def state():
        gc.collect()
        sys._clear_type_cache()
        counts = [sys.getrefcount(each) for each in shared]
        return counts, len(os.listdir("/proc/self/fd")), len(tracemalloc.take_snapshot().traces)

    exercise(tmp_path)
    tracemalloc.start()
    try:
        exercise(tmp_path)
        after = state()
        for _ in range(10):
            before = after
            for _ in range(4):
                exercise(tmp_path)
            after = state()
            if after[:2] == before[:2] and after[2] - before[2] < 4:
                break
    finally:
        tracemalloc.stop()
    assert after[:2] == before[:2] and after[2] - before[2] < 4
