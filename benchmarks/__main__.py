"""Runs each benchmark in a process of its own, and prints its results as a Markdown table."""

import argparse
import importlib
import os
import platform
import secrets
import subprocess
import sys

from benchmarks.measure import Result

SPEED = (
    *("epoch", "study", "peers", "release", "bootstrap", "scaling", "commands", "large"),
    *("spread", "events", "mimic", "mimic4"),
)
ON_REQUEST = ("cuda", "validity", "forecasts", "paths")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument(
        "names", nargs="*", help=f"default: {', '.join(SPEED)}; also {', '.join(ON_REQUEST)}"
    )
    parser.add_argument("--quick", action="store_true", help="toy sizes, to see that it all runs")
    parser.add_argument(
        "--seed", type=int, default=secrets.randbelow(10**6), help="default: a fresh one"
    )
    parser.add_argument("--alone", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if strange := set(options.names) - {*SPEED, *ON_REQUEST}:
        parser.error(f"no benchmark is called {', '.join(sorted(strange))}")
    if options.alone:
        module = importlib.import_module(f"benchmarks.{options.names[0]}")
        for result in module.run(options.seed, options.quick):
            print(_row(result), flush=True)
        return

    machine = f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"
    print(f"Seed {options.seed}; {machine}\n")
    print("| Work | stm | Against | Theirs | Ratio | Peak GiB | Note |")
    print("| --- " * 7 + "|", flush=True)
    shared = ["--alone", f"--seed={options.seed}", *["--quick"] * options.quick]
    statuses = [
        subprocess.run([sys.executable, "-m", "benchmarks", name, *shared], check=False).returncode
        for name in options.names or SPEED
    ]
    sys.exit(any(statuses))


def _row(result: Result) -> str:
    theirs = result.their_seconds
    cells = [
        result.work,
        _time(result.seconds),
        result.against,
        "" if theirs is None else _time(theirs),
        "" if theirs is None else f"{theirs / result.seconds:.1f}x",
        "" if result.peak_gib is None else f"{result.peak_gib:.2f}",
        result.note,
    ]
    return "| " + " | ".join(cells) + " |"


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"


if __name__ == "__main__":
    main()
