import os
import subprocess
from pathlib import Path

import pytest

from harness import loopback
from steps_driver import LAYOUTS, Driver

# For a build with sanitizers.
LEAKS = Path(__file__).with_name("leaks.supp")
os.environ.setdefault("LSAN_OPTIONS", f"suppressions={LEAKS}:print_suppressions=0")


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return request.param


@pytest.fixture(params=["bp4", "bp5"])
def folder(request, tmp_path):
    return tmp_path / f"out.{request.param}"


@pytest.fixture
def start():
    """Starts drivers, and checks at the end that each of them exits cleanly."""
    drivers = []

    def start_driver(*arguments, **options):
        drivers.append(Driver(*arguments, **options))
        return drivers[-1]

    yield start_driver
    for driver in drivers:
        driver.stop()


@pytest.fixture(scope="session")
def isolated():
    """The words that run a command in one network namespace, which has only loopback."""
    holder = subprocess.Popen(
        [loopback(), "sh", "-c", "echo $$; exec cat"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    pid = int(holder.stdout.readline())
    assert os.readlink(f"/proc/{pid}/ns/net") != os.readlink("/proc/self/ns/net")
    yield ["nsenter", f"--target={pid}", "--user", "--net", "--preserve-credentials"]
    holder.communicate()
