"""Runs the benchmarks: each file in suites/ has a function `run(bench)`."""

import argparse
import dataclasses
import importlib
import json
from pathlib import Path

import chart
from measure import Bench


def main() -> None:
    known = sorted(path.stem for path in Path(__file__).with_name("suites").glob("*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(known)}; default: all")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument(
        "--data", type=Path, help="where inputs are kept; default: BUILD/bench-data"
    )
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.suites) - set(known):
        parser.error(f"no suite {', '.join(sorted(unknown))}")

    data = options.data or options.build / "bench-data"
    data.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.build.resolve(), data.resolve(), options.rounds)
    for name in options.suites or known:
        print(f"\n== {name}")
        importlib.import_module(f"suites.{name}").run(bench)
    results = [dataclasses.asdict(comparison) for comparison in bench.comparisons]
    (options.build / "bench.json").write_text(json.dumps(results, indent=1))
    (options.build / "bench.svg").write_text(chart.draw(bench.comparisons))
    print(f"\nTargets missed: {'; '.join(bench.misses) or 'none'}")


if __name__ == "__main__":
    main()
