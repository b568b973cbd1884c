"""Times whole processes against each other, in one run."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Command = Sequence[str | Path | int]

# "reported": the program times the job itself, and prints the seconds as its last word.
Clock = Literal["wall", "cpu", "reported"]


@dataclass(frozen=True)
class Sample:
    wall: float
    cpu: float
    peak_mib: float
    output: str

    def seconds(self, clock: Clock) -> float:
        if clock == "reported":
            return float(self.output.split()[-1])
        return self.wall if clock == "wall" else self.cpu


@dataclass(frozen=True)
class Comparison:
    """Median seconds by contestant. The first is ours, the second the peer that `target` is for."""

    job: str
    seconds: dict[str, float]
    target: float | None

    @property
    def ratio(self) -> float:
        ours, peer, *_ = self.seconds.values()
        return peer / ours


@dataclass
class Bench:
    """What a suite's `run(bench)` works with. Files in `data` are kept between runs."""

    build: Path
    data: Path
    rounds: int = 5
    # Each round starts with the next contestant, so that a stall of the disk that comes with every
    # third run does not always hit the same one.
    rotates: bool = False
    comparisons: list[Comparison] = field(default_factory=list)
    misses: list[str] = field(default_factory=list)

    def program(self, name: str) -> Path:
        return self.build / "bin" / name

    def input(self, name: str, make: Callable[[Path], None]) -> Path:
        """The file `name`, which `make` writes if it is not there yet."""
        path = self.data / name
        if not path.exists():
            partial = path.with_name(f"partial-{name}")
            make(partial)
            partial.rename(path)
        return path

    def sample(self, command: Command) -> Sample:
        words = [str(word) for word in command]
        with tempfile.TemporaryFile() as output:
            start = time.perf_counter()
            redirect = [(os.POSIX_SPAWN_DUP2, output.fileno(), 1)]
            child = os.posix_spawnp(words[0], words, os.environ, file_actions=redirect)
            _, status, usage = os.wait4(child, 0)
            wall = time.perf_counter() - start
            if status:
                raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), words)
            output.seek(0)
            text = output.read().decode(errors="replace")
        return Sample(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, text)

    def peak_mib(self, command: Command) -> float:
        """Peak memory. A child of this process would report Python's own as its least."""
        return float(self.sample([self.program("plain_peak"), *command]).output.split()[-1]) / 1024

    def compare(
        self,
        job: str,
        contestants: Mapping[str, Command],
        target: float | None = None,
        clock: Clock = "wall",
        before: Callable[[], None] = lambda: None,
    ) -> Comparison:
        """Runs the contestants in turn, round after round; `before` precedes every run.

        The first round only warms the caches. One that takes seconds sits out all but three rounds.
        """
        times: dict[str, list[float]] = {name: [] for name in contestants}
        order = list(contestants.items())
        for round_number in range(self.rounds + 1):
            first = round_number % len(order) if self.rotates else 0
            for name, command in order[first:] + order[:first]:
                if len(times[name]) >= 3 and min(times[name]) > 1.5:
                    continue
                before()
                seconds = self.sample(command).seconds(clock)
                if round_number or seconds > 1.5:
                    times[name].append(seconds)
        medians = {name: statistics.median(each) for name, each in times.items()}
        result = Comparison(job, medians, target)
        self.comparisons.append(result)
        ours = next(iter(medians.values()))
        print(f"{job} ({clock} time)")
        for name, seconds in medians.items():
            print(f"  {name:<24}{seconds * 1000:>11.2f} ms{seconds / ours:>9.2f}x", flush=True)
        if target is not None:
            self.judge(job, f"target {target:g}x", result.ratio >= target)
        return result

    def limit(self, job: str, value: float, most: float, unit: str) -> None:
        """Reports a figure that has an upper limit, such as memory."""
        print(f"{job}: {value:.4g} {unit}")
        self.judge(job, f"at most {most:g} {unit}", value <= most)

    def limit_by(self, result: Comparison, floor: str, most: float) -> None:
        """Ours may take `most` times as long as the contestant `floor`."""
        times = next(iter(result.seconds.values())) / result.seconds[floor]
        self.limit(f"{result.job}, against a {floor}", times, most, "times as long")

    def judge(self, job: str, goal: str, is_met: bool) -> None:
        print(f"  {goal}: {'met' if is_met else 'MISSED'}", flush=True)
        if not is_met:
            self.misses.append(job)
