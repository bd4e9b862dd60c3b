#!/usr/bin/env python3
"""Checks and times Lazuli, beside CuPy, PyTorch, torch.compile, JAX and NumPy where installed.

Prints Markdown tables. The status is 1 if any of Lazuli's rows failed. scripts/bench builds the
program first and then runs this.
"""

import argparse
import fnmatch
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import tables
from tables import Row, Suite

ROOT = Path(__file__).resolve().parent.parent
# JAX is first because it keeps its device memory until its process ends.
MODULES = {"jax": "jax", "cupy": "cupy", "torch": "torch", "compile": "torch", "numpy": "scipy"}
MODULES["cufftdx"] = "nvidia.mathdx"
CPU_SHRINK = 16


@dataclass(frozen=True)
class Program:
    """lazuli-bench, set up for one device."""

    path: Path
    shrink: int
    rounds: int
    environment: dict[str, str] = field(default_factory=dict)

    def call(self, *arguments: str) -> tuple[list[Row], int]:
        sizes = ["--shrink", str(self.shrink), "--rounds", str(self.rounds)]
        done = subprocess.run(
            [self.path, *sizes, *arguments],
            env=os.environ | self.environment,
            stdout=subprocess.PIPE,
            text=True,
            check=False,
        )
        return [json.loads(line) for line in done.stdout.splitlines()], done.returncode

    def run(self, names: list[str]) -> dict[str, Row]:
        """Starts the program again whenever a row ends it, so that one failure hides no other."""
        results: dict[str, Row] = {}
        while left := [name for name in names if name not in results]:
            rows, status = self.call("--rows", ",".join(left))
            results |= {row.pop("name"): row for row in rows}
            if len(rows) < len(left) and not (rows and "failure" in rows[-1] and status == 1):
                results[left[len(rows)]] = {"failure": f"the program ended with status {status}"}
        return {name.split("/", 1)[1]: results[name] for name in names}

    def warm(self, names: list[str]) -> None:
        """Fills the kernel cache from several processes, where there are cores to spare."""
        workers = min((os.cpu_count() or 1) // 2, len(names) // 4, 6)
        if workers > 1:
            shares = [",".join(names[first::workers]) for first in range(workers)]
            with ThreadPoolExecutor(workers) as pool:
                list(pool.map(lambda rows: replace(self, rounds=0).call("--rows", rows), shares))


def time_peers(names: list[str], jobs: list[str], program: Program) -> dict[str, Suite]:
    sizes = ["--shrink", str(program.shrink), "--rounds", str(program.rounds)]
    workers = {}
    for name in filter(names.__contains__, MODULES):
        script = ROOT / "bench" / ("cufftdx.py" if name == "cufftdx" else "peers.py")
        command = [sys.executable, str(script), *sizes, name, *jobs]
        workers[name] = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
    for worker in workers.values():
        while worker.stdout and worker.stdout.readline() not in {"ready\n", ""}:
            pass
    results = {}
    for name, worker in workers.items():
        say(f"timing {tables.PEER_TITLES[name]}")
        output = worker.communicate("go\n")[0]
        if worker.returncode == 0:
            results[name] = json.loads(output.splitlines()[-1])
        else:
            failure = {"failure": f"its process ended with status {worker.returncode}"}
            results[name] = {"version": "", "rows": dict.fromkeys(jobs, failure)}
    return {name: results[name] for name in tables.PEER_TITLES if name in results}


def is_installed(module: str) -> bool:
    return all(map(importlib.util.find_spec, (module.split(".")[0], module)))


def peers_for(suite: str, result: Suite, program: Program, options: argparse.Namespace) -> Suite:
    if options.reuse:
        saved = options.saved.get(suite, {})
        if any(saved.get(key) != result[key] for key in ("device", "shrink")):
            sys.exit(f"{options.reuse} has no '{suite}' suite from {result['device']} at this size")
        return dict(saved["peers"])
    on_cpu = result["device"] == "cpu"
    names = [name for name in options.peers if (name == "numpy") == on_cpu]
    for name in [name for name in names if not is_installed(MODULES[name])]:
        say(f"leaving out {tables.PEER_TITLES[name]}: {sys.executable} has no {MODULES[name]}")
        names.remove(name)
    return time_peers(names, list(result["rows"]), program)


def header_compile_time() -> dict[str, Row]:
    compiler = shutil.which(os.environ.get("CXX", "c++"))
    if not compiler:
        return {}
    command = [compiler, "-std=c++20", "-O2", f"-I{ROOT}/include", "-S", "-xc++", "-o-", "-"]
    start = time.perf_counter()
    subprocess.run(command, input=b"#include <lazuli/lazuli.hpp>", capture_output=True, check=True)
    return {"a_file_that_includes_lazuli.hpp": {"ms": (time.perf_counter() - start) * 1e3}}


def run_suite(suite: str, options: argparse.Namespace) -> Suite | None:
    """None where the suite has no chosen row on this device."""
    program = Program(options.program, 1, options.rounds)
    if suite == "cpu":
        program = replace(program, environment={"LAZULI_DEVICE": "cpu"})
    listed, status = program.call("--list", "--rows", "jobs/*" if suite == "cpu" else f"{suite}/*")
    if status != 0:
        sys.exit(status)
    names = [
        row["name"]
        for row in listed
        if any(fnmatch.fnmatch(row["name"].split("/", 1)[1], pattern) for pattern in options.jobs)
    ]
    if not names:
        return None
    device = listed[0]["device"]
    if suite == "jobs" and device == "cpu" and "cpu" in options.suites:
        return None
    program = replace(program, shrink=options.shrink or (CPU_SHRINK if device == "cpu" else 1))

    say(f"{suite}: {len(names)} rows on {device}")
    if suite == "startup":
        with tempfile.TemporaryDirectory() as empty:
            cold = {"LAZULI_CACHE_DIR": empty, "CUDA_CACHE_DISABLE": "1"}
            rows = replace(program, environment=cold).run(names) | header_compile_time()
        copy = program.run(["copy/copy"])["copy"]
    else:
        if suite in {"shapes", "fft", "lengths", "matrices"}:
            program.warm(names)
        rows = program.run(["copy/copy", *names])
        copy = rows.pop("copy")
    rate = tables.gigabytes_a_second(copy) if "ms" in copy else 0
    result = {"device": device, "shrink": program.shrink, "copy_rate": rate, "peers": {}}
    result["rows"] = rows if rate else rows | {"copy": copy}
    if suite in {"jobs", "cpu"} and rate:
        result["peers"] = peers_for(suite, result, program, options)
    return result


def say(message: str) -> None:
    print(f"[{time.strftime('%H:%M:%S')}] {message}", file=sys.stderr, flush=True)


def parse_options() -> argparse.Namespace:
    def names(text: str) -> list[str]:
        return [] if text == "none" else text.split(",")

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    suites, peers = list(tables.FORMATS), list(MODULES)
    add(
        "--suites",
        type=names,
        default=["jobs"],
        help=f"all, or some of {','.join(suites)} (default jobs)",
    )
    add(
        "--jobs", type=names, default=["*"], help="rows to run, such as welch,'sum/*' (default all)"
    )
    add(
        "--peers",
        type=names,
        default=peers,
        help=f"none, or some of {','.join(peers)} (default all)",
    )
    add(
        "--reuse",
        type=Path,
        metavar="FILE",
        help="take the peers' times from an earlier --out on this machine",
    )
    add("--out", type=Path, metavar="FILE", help="also write the results as JSON")
    add(
        "--shrink",
        type=int,
        help=f"divide every size by this (default 1, and {CPU_SHRINK} on the CPU)",
    )
    add("--rounds", type=int, default=7, help="timed rounds, whose median counts (default 7)")
    add(
        "--program",
        type=Path,
        default=ROOT / "build/bench/lazuli-bench",
        metavar="FILE",
        help="the built lazuli-bench",
    )
    options = parser.parse_args()
    if options.suites == ["all"]:
        options.suites = suites
    for chosen, known in ((options.suites, suites), (options.peers, peers)):
        for name in set(chosen) - set(known):
            parser.error(f"'{name}' is not one of {', '.join(known)}")
    if options.rounds < 1 or not 1 <= (options.shrink or 1) <= 4096:
        parser.error("--rounds must be at least 1, and --shrink from 1 to 4096")
    for path in (options.program, options.reuse, options.out and options.out.parent):
        if path and not path.exists():
            parser.error(f"{path} does not exist")
    options.program = options.program.resolve()
    options.saved = json.loads(options.reuse.read_text()) if options.reuse else {}
    return options


def main() -> int:
    options = parse_options()
    results: dict[str, Suite] = {}
    for suite in options.suites:
        if result := run_suite(suite, options):
            results[suite] = result
            print(tables.section(suite, result), flush=True)
            if options.out:
                options.out.write_text(json.dumps(results, indent=1) + "\n")
    if not results:
        sys.exit("no row of those suites matches on this device")
    return any("failure" in row for suite in results.values() for row in suite["rows"].values())


if __name__ == "__main__":
    sys.exit(main())
