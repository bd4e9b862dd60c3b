"""Pulse compression in hand-written cuFFTDx, as a peer that run.py drives like those of peers.py.

It needs nvcc, and the headers of NVIDIA's nvidia-mathdx wheel. Each job's time is that of its best
setting.
"""

import argparse
import importlib.metadata
import json
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROWS_AND_LENGTHS = {"pulse_compression": (16384, 4096), "pulse_16384": (4096, 16384)}
# By length: the elements of a thread, and the blocks for which the compiler leaves registers.
SETTINGS = {4096: [(8, 2), (16, 2), (16, 3), (16, 4), (32, 4)], 16384: [(16, 1), (32, 1)]}


def output_of(command: list[Any]) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def build(folder: Path, length: int, elements: int, blocks: int) -> Path:
    headers = importlib.metadata.distribution("nvidia-mathdx").locate_file("nvidia/mathdx")
    capabilities = output_of(["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"])
    architecture = capabilities.split()[0].replace(".", "")
    program = folder / f"{length}_{elements}_{blocks}"
    macros = f"LENGTH={length},ELEMENTS={elements},BLOCKS={blocks},ARCHITECTURE={architecture}0"
    options = ["-std=c++17", "-O3", f"-arch=sm_{architecture}", "-D", macros]
    includes = [f"-I{headers}/include", f"-I{headers}/external/cutlass/include"]
    source = Path(__file__).with_name("cufftdx_pulses.cu")
    output_of(["nvcc", *options, *includes, source, "-o", program])
    return program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["cufftdx"])
    parser.add_argument("jobs", nargs="+")
    parser.add_argument("--shrink", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    jobs = {job: size for job, size in ROWS_AND_LENGTHS.items() if job in options.jobs}

    rows: dict[str, dict[str, Any]] = {}
    with tempfile.TemporaryDirectory() as folder:
        with ThreadPoolExecutor() as pool:
            builds = {
                job: [pool.submit(build, Path(folder), length, *each) for each in SETTINGS[length]]
                for job, (_, length) in jobs.items()
            }
        print("ready", flush=True)
        sys.stdin.readline()
        for job, (count, _) in jobs.items():
            arguments = [str(max(count // options.shrink, 1)), str(options.rounds)]
            times, failure = [], ""
            for program in builds[job]:
                try:
                    rounds = output_of([program.result(), *arguments]).split()
                    times.append(statistics.median(map(float, rounds)))
                except subprocess.CalledProcessError as error:
                    failure = error.stderr[-200:]  # a setting may not suit this card
                except OSError as error:
                    failure = str(error)
            rows[job] = {"ms": min(times)} if times else {"failure": failure}
    print(json.dumps({"version": importlib.metadata.version("nvidia-mathdx"), "rows": rows}))


if __name__ == "__main__":
    main()
