"""Streams. Every process here runs in a network namespace that has only loopback."""

import os
import re
import signal
import subprocess
import sys

import pytest

import numpy as np
from steps_driver import (
    CREATE,
    DROP_STEPS,
    END,
    NO_WAIT,
    NOT_YET,
    READY,
    REPLACE,
    TIMED_WAIT,
    every_kind,
    expected,
    refused,
)

LOCAL = {
    "ATOM_SERVER_HOST": "127.0.0.1",
    "FORMAT_SERVER_HOST": "127.0.0.1",
    "ADIOS2_IP": "127.0.0.1",
}


@pytest.fixture
def name(tmp_path):
    return tmp_path / "run.sst"


@pytest.fixture
def launch(start, isolated):
    return lambda *prefix, **options: start([*isolated, *prefix], **options)


def connect(writer, reader, name, **options):
    with writer.deferred():
        writer.open(name, CREATE, **options)
    reader.open(name, timeout=30)
    writer.answer()


def pass_step(writer, reader, content):
    writer.put(content)
    writer.call("end")
    assert reader.begin(30) == READY
    found = reader.content()
    reader.call("end")
    return found


def finish(writer, reader):
    with writer.deferred():
        writer.call("close")
    assert [reader.begin(30), reader.begin(30)] == [END, END]
    reader.call("close")
    writer.answer()


def test_every_kind_of_value_crosses_a_stream(launch, name, layout):
    writer, reader = launch(), launch()
    connect(writer, reader, name, layout=layout)
    assert reader.begin(0.05) == NOT_YET
    for n in range(3):
        content = every_kind(n) | {"/large": np.arange(20000.0) + n, "/none": np.zeros(n)}
        assert pass_step(writer, reader, content) == expected(content)
    assert pass_step(writer, reader, {"/@more": 1}) == expected({"/@more": 1, "/@step": 2})
    with refused("unsupported.*counted"):
        reader.count()
    finish(writer, reader)
    assert not name.exists()


def test_a_reader_sees_the_first_step_without_asking_for_it(launch, name):
    writer, reader = launch(), launch()
    connect(writer, reader, name)
    writer.put({"/x": [1, 2]})
    writer.call("end")
    assert reader.content() == expected({"/x": [1, 2]})
    assert reader.begin() == READY
    assert reader.content() == expected({"/x": [1, 2]})
    finish(writer, reader)


def test_nothing_but_loopback_is_addressed(launch, name, tmp_path):
    bare = {key: value for key, value in os.environ.items() if key not in LOCAL}
    bare["ASAN_OPTIONS"] = "detect_leaks=0"  # the leak check cannot run under a tracer
    trace = ["strace", "-f", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-o"]
    writer, reader = (launch(*trace, tmp_path / end, env=bare) for end in ("writer", "reader"))
    connect(writer, reader, name)
    pass_step(writer, reader, {"/x": np.ones(20000)})
    finish(writer, reader)
    calls = (tmp_path / "writer").read_text() + (tmp_path / "reader").read_text()
    assert set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]*)"', calls)) == {"127.0.0.1"}
    assert "htons(53)" not in calls


def test_a_full_queue_holds_the_writer_and_drops_nothing(launch, name):
    writer, reader = launch(), launch()
    connect(writer, reader, name)
    for n in range(3):
        writer.put({"/n": n})
        with writer.deferred():
            writer.call("end")
        if n < 2:
            writer.answer()
    assert not writer.is_answering(0.3)
    for n in range(3):
        assert reader.begin(30) == READY
        assert reader.read("/n") == n
    writer.answer()
    finish(writer, reader)


def test_steps_are_dropped_on_request(launch, name, layout):
    writer, reader = launch(), launch()
    connect(writer, reader, name, layout=layout, flags=DROP_STEPS)
    for n in range(8):
        writer.put({"/g/n": n, "/g@n": n})
        writer.call("end")
    seen = []
    while reader.begin(0.3) == READY:
        seen.append(reader.content())
    assert seen == [expected({"/g/n": n, "/g@n": n}) for n in range(2)]
    assert pass_step(writer, reader, {"/h/x": 1}) == expected({"/h/x": 1})
    assert pass_step(writer, reader, {"/g/n": 9}) == expected({"/g/n": 9, "/g@n": 7})
    finish(writer, reader)


def test_a_reader_may_join_a_writer_that_did_not_wait(launch, name, layout):
    writer, reader = launch().open(name, CREATE, layout, flags=NO_WAIT), launch()
    writer.put({"/@title": ["a", "b"], "/early/x": 1})
    writer.call("end")
    with reader.deferred():
        reader.open(name, timeout=30)
    while not reader.is_answering(0.05):
        writer.put({"/g/x": 2})
        writer.call("end")
    reader.answer()
    assert pass_step(writer, reader, {"/g/x": 2}) == expected({"/@title": ["a", "b"], "/g/x": 2})
    reader.call("close")
    writer.call("close")


def test_a_stream_without_a_writer_times_out(launch, name):
    reader = launch()
    with refused("timeout.*no writer opened the stream within 0.1 s"):
        reader.open(name, timeout=0.1)
    name.write_text("notes\n")
    with refused("format.*not the contact file"):
        reader.open(name)
    with refused("exists.*not the contact file"):
        reader.open(name, REPLACE)
    with refused("not.found"):
        reader.open(name.parent / "missing/run.sst", CREATE)
    assert reader.printed() == ""


def test_a_writer_that_does_not_answer_times_out(launch, name):
    writer = launch().open(name, CREATE, flags=NO_WAIT)
    writer.process.send_signal(signal.SIGSTOP)
    reader = launch()
    with refused("timeout.*did not answer"):
        reader.open(name, timeout=0.1)
    reader.kill()
    writer.kill()


@pytest.mark.parametrize("ending", ["kill", "discard"])
def test_a_lost_writer_is_an_error_not_the_end(launch, name, ending):
    writer, reader = launch(), launch()
    connect(writer, reader, name)
    pass_step(writer, reader, {"/x": 1})
    writer.put({"/x": 2})
    if ending == "discard":
        writer.call("discard")
        assert not name.exists()
        writer.process.stdin.close()
        writer.process.stdin = None
    else:
        writer.kill()
    with refused("broke off after 1 step"):
        reader.begin(30)
    reader.call("close")
    assert name.exists() == (ending == "kill")


def test_a_contact_file_that_was_left_behind_can_be_replaced(launch, name):
    launch().open(name, CREATE, flags=NO_WAIT).kill()
    writer, reader = launch(), launch()
    with refused("timeout.*left from one that is gone"):
        reader.open(name, timeout=0.2)
    with refused("exists"):
        writer.open(name, CREATE)
    with writer.deferred():
        writer.open(name, REPLACE)
    reader.open(name, timeout=30)
    writer.answer()
    assert pass_step(writer, reader, {"/x": 1}) == expected({"/x": 1})
    finish(writer, reader)


BARE_WRITER = """
import sys, adios2, numpy
library = adios2.Adios()
io = library.declare_io("peer")
io.set_engine("SST")
io.set_parameters({"NetworkInterface": "lo", "DataTransport": "WAN"})
with adios2.Stream(io, sys.argv[1], "w") as stream:
    for n, _ in enumerate(stream.steps(2)):
        stream.write("T", numpy.arange(20000.0) + n, [20000], [0], [20000])
        stream.write_attribute("unit", "K", "T")
"""


def test_a_stream_from_bare_adios2_is_read(launch, isolated, name):
    command = [*isolated, sys.executable, "-c", BARE_WRITER, name.with_suffix("")]
    with subprocess.Popen(command, env=os.environ | LOCAL) as peer:
        try:
            steps = list(launch().open(name, timeout=60).steps(30))
            peer.wait(30)
        finally:
            peer.kill()
    assert steps == [expected({"/T": np.arange(20000.0) + n, "/T@unit": "K"}) for n in range(2)]


def test_a_writer_may_limit_its_wait_and_try_again(launch, name):
    writer, reader = launch(), launch()
    for parameters in None, "RendezvousReaderCount=2":
        with refused("timeout.*no reader came within 0.05 s"):
            writer.open(name, CREATE, flags=TIMED_WAIT, timeout=0.05, parameters=parameters)
        assert list(name.parent.iterdir()) == []
    assert writer.printed() == ""
    connect(writer, reader, name, flags=TIMED_WAIT, timeout=30)
    assert pass_step(writer, reader, {"/x": [1]}) == expected({"/x": [1]})
    finish(writer, reader)
