"""Times the jobs in the other libraries, with the sizes and the method of measure.hpp.

run.py starts one process of this script for each peer. It first runs every job once, so that all
peers compile at the same time, and prints a line. It times nothing until it reads a line, which
run.py sends when the machine is otherwise idle. Products are true float32, without TF32.
"""

import argparse
import contextlib
import importlib
import json
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

from peer_jobs import SCATTER_BINS, TURNS, Array, Function, Peer, Shape, State


class NumPy(Peer):
    calls = 1

    def __init__(self, shrink: int) -> None:
        super().__init__("numpy", shrink)
        self.special = importlib.import_module("scipy.special")
        self.ndimage = importlib.import_module("scipy.ndimage")
        self.generator = self.xp.random.default_rng(1)

    def uniform(self, shape: Shape) -> Array:
        return self.generator.random(shape, dtype="float32")

    def normal(self, key: Any, count: int) -> Array:
        return self.generator.standard_normal(count, dtype="float32")

    def erf(self, x: Array) -> Array:
        return self.special.erf(x)

    def scipy(self, name: str) -> Any:
        return importlib.import_module(f"scipy.{name}")

    def small_matmul(self, a: Array, b: Array) -> Array:
        return a @ b

    def scatter_add(self, indices: Array, x: Array) -> Array:
        return self.xp.bincount(indices, x, SCATTER_BINS)

    def mlp_half(self, x: Array, weights: Array, bias: Array) -> Array:
        """Through float32, since BLAS has no float16."""
        return self.to_half(super().mlp_half(x.astype("float32"), weights.astype("float32"), bias))

    def fir_direct(self, x: Array, taps: Array) -> Array:
        return self.xp.correlate(x, taps)

    def conv_7x7(self, image: Array, taps: Array) -> Array:
        return self.ndimage.correlate(image, taps, mode="constant")[3:-3, 3:-3]


class CuPy(Peer):
    def __init__(self, shrink: int) -> None:
        super().__init__("cupy", shrink)
        self.special = importlib.import_module("cupyx.scipy.special")
        self.ndimage = importlib.import_module("cupyx.scipy.ndimage")

    def uniform(self, shape: Shape) -> Array:
        return self.xp.random.random_sample(shape, dtype=self.xp.float32)

    def normal(self, key: Any, count: int) -> Array:
        return self.xp.random.standard_normal(count, dtype=self.xp.float32)

    def erf(self, x: Array) -> Array:
        return self.special.erf(x)

    def scipy(self, name: str) -> Any:
        return importlib.import_module(f"cupyx.scipy.{name}")

    def matrix_chain(self, a: Array, b: Array, v: Array) -> Array:
        """CuPy has no multi_dot, so it is given the best order."""
        return a @ (b @ v)

    def fir_direct(self, x: Array, taps: Array) -> Array:
        edge = len(taps) // 2
        return self.ndimage.correlate1d(x, taps, mode="constant")[edge:-edge]

    def conv_7x7(self, image: Array, taps: Array) -> Array:
        return self.ndimage.correlate(image, taps, mode="constant")[3:-3, 3:-3]

    def wait(self, result: Any) -> None:
        self.xp.cuda.runtime.deviceSynchronize()

    def free_memory(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()


class Torch(Peer):
    def __init__(self, shrink: int) -> None:
        super().__init__("torch", shrink)
        self.xp.backends.cudnn.allow_tf32 = False

    def uniform(self, shape: Shape) -> Array:
        return self.xp.rand(shape, device="cuda")

    def normal(self, key: Any, count: int) -> Array:
        return self.xp.randn(count, device="cuda")

    def erf(self, x: Array) -> Array:
        return self.xp.erf(x)

    def frames(self, x: Array, size: int, hop: int) -> Array:
        return x.unfold(0, size, hop)

    def to_half(self, x: Array) -> Array:
        return x.half()

    def to_indices(self, x: Array) -> Array:
        return x.long()

    def top_16(self, x: Array) -> Array:
        return self.xp.topk(x, 16).indices

    def histogram(self, x: Array) -> Array:
        return self.xp.histc(x, 256, 0, 1)

    def scatter_atomic(self, indices: Array, x: Array) -> Array:
        return x.new_zeros(SCATTER_BINS).index_add_(0, indices, x)

    def scatter_add(self, indices: Array, x: Array) -> Array:
        self.xp.use_deterministic_algorithms(True)
        try:
            return self.scatter_atomic(indices, x)
        finally:
            self.xp.use_deterministic_algorithms(False)

    def with_gradients(self, function: Function, *arguments: Array) -> Any:
        positions = tuple(range(len(arguments)))
        return self.xp.func.grad_and_value(function, positions)(*arguments)

    def identity(self, size: int) -> Array:
        return self.xp.eye(size, device="cuda")

    def wait(self, result: Any) -> None:
        self.xp.cuda.synchronize()

    def free_memory(self) -> None:
        self.xp.cuda.empty_cache()


class EagerTorch(Torch):
    def fir_direct(self, x: Array, taps: Array) -> Array:
        return self.xp.nn.functional.conv1d(x[None, None], taps[None, None])[0, 0]

    def conv_7x7(self, image: Array, taps: Array) -> Array:
        return self.xp.nn.functional.conv2d(image[None, None], taps[None, None])[0, 0]


class CompiledTorch(Torch):
    def compiled(self, function: Function) -> Function:
        fast: Function = self.xp.compile(function, dynamic=False)
        return fast

    def scatter_add(self, indices: Array, x: Array) -> Array:
        raise NotImplementedError("a compiled scatter takes no notice of the repeatable mode")

    def repeated(self, step: Function, turns: int) -> Function:
        """The whole loop of compiled steps as one CUDA graph, captured at the first call."""
        loop, graph = super().repeated(step, turns), self.xp.cuda.CUDAGraph()
        captured: dict[str, State] = {}

        def replay(*state: Array) -> State:
            if not captured:
                start = tuple(x.clone() for x in state)
                self.wait(loop(*start))  # compiles, which is not allowed during a capture
                with self.xp.cuda.graph(graph):
                    end = loop(*start)
                captured.update(start=start, end=end)
            for to, x in zip(captured["start"], state, strict=True):
                to.copy_(x)
            graph.replay()
            return captured["end"]

        return replay


class Jax(Peer):
    def __init__(self, shrink: int) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        os.environ["JAX_PLATFORMS"] = "cuda"  # or it would fall back to the CPU and lose unfairly
        super().__init__("jax.numpy", shrink)
        self.jax = importlib.import_module("jax")
        self.special = importlib.import_module("jax.scipy.special")
        self.jax.config.update("jax_default_matmul_precision", "highest")
        self.key = self.jax.random.key(1)

    def uniform(self, shape: Shape) -> Array:
        self.key, used = self.jax.random.split(self.key)
        return self.jax.random.uniform(used, shape)

    def normal(self, key: Any, count: int) -> Array:
        return self.jax.random.normal(key, (count,))

    def erf(self, x: Array) -> Array:
        return self.special.erf(x)

    def frames(self, x: Array, size: int, hop: int) -> Array:
        """JAX has no strided views, and this is faster than a gather."""
        hops = self.xp.pad(x, (0, -len(x) % hop)).reshape(-1, hop)
        return self.xp.concatenate([hops[:-1], hops[1:, : size - hop]], axis=1)

    def top_16(self, x: Array) -> Array:
        return self.jax.lax.top_k(x, 16)[1]

    def scatter_atomic(self, indices: Array, x: Array) -> Array:
        return self.xp.zeros(SCATTER_BINS).at[indices].add(x)

    def with_gradients(self, function: Function, *arguments: Array) -> Any:
        return self.jax.value_and_grad(function, tuple(range(len(arguments))))(*arguments)

    def wait(self, result: Any) -> None:
        self.jax.block_until_ready(result)

    def compiled(self, function: Function) -> Function:
        fast: Function = self.jax.jit(function)
        return fast

    def repeated(self, step: Function, turns: int) -> Function:
        loop = self.jax.lax.fori_loop
        return self.compiled(lambda *start: loop(0, turns, lambda _, state: step(*state), start))

    def assigned(self, x: Array, where: tuple[slice, ...], value: Array) -> Array:
        return x.at[where].set(value)

    def path_loop(self, log_price: Array, variance: Array, *keys: Any) -> State:
        later, *now = self.jax.random.split(keys[0], 3)
        return (*super().path_loop(log_price, variance, *now), later)


PEERS: dict[str, Callable[[int], Peer]] = {
    "numpy": NumPy,
    "cupy": CuPy,
    "torch": EagerTorch,
    "compile": CompiledTorch,
    "jax": Jax,
}


def design() -> Any:
    return importlib.import_module("scipy.signal")


def inputs_of(peer: Peer, job: str) -> list[Array]:
    def large(leading: int, *rest: int) -> Shape:
        return (max(leading // peer.shrink, 1), *rest)

    def side(full: int) -> int:
        return max(round(math.sqrt(full * full // peer.shrink)), 4)

    def pulses(count: int, length: int) -> list[Shape]:
        return [large(count, length), (length,), (length,)]

    n = side(8192)
    shapes: dict[str, list[Shape]] = {
        "triad": [large(1 << 27)] * 3,
        "black_scholes": [large(1 << 26)] * 3,
        "relative_error": [large(1 << 27)] * 2,
        "softmax": [large(65536, 2048)],
        "standardize": [large(65536, 2048)],
        "monte_carlo": [],
        "pulse_compression": pulses(16384, 4096),
        "welch": [large(1 << 27), (1024,)],
        "filter_2d": [large(128, 1024, 1024), (1024, 513)],
        "pulse_16384": pulses(4096, 16384),
        "pulse_65536": pulses(1024, 65536),
        "pulse_1m": pulses(64, 1 << 20),
        "pulse_1009": pulses(65536, 1009),
        "pulse_2860": pulses(23000, 2860),
        "filter_4096": [(8, *large(4096, 4096)), large(4096, 2049)],
        "poisson_3d": [large(512, 512, 512), large(512, 512, 257)],
        "fir_long": [large(1 << 26), (257,)],
        "nearest_centre": [large(1 << 20, 32), (256, 32)],
        "matrix_chain": [(n, n), (n, n), (n, 16)],
        "knn_128": [large(1 << 18, 128), (4096, 128)],
        "small_matmul": [large(4_000_000, 4, 4)] * 2,
        "small_solve": [large(200_000, 8, 8), large(200_000, 8, 1)],
        "mlp_half": [large(65536, 1024), (1024, 1024), (1024,)],
        "beamform": [(64, 32), (32, *large(1 << 21))],
        "fir_direct": [large(1 << 26), (63,)],
        "conv_7x7": [(n, n), (7, 7)],
        "nbody": [(side(32768), 3)],
        "sort": [large(1 << 26)],
        "sort_rows": [large(65536, 1024)],
        "top_16": [large(65536, 1024)],
        "median_rows": [large(65536, 1024)],
        "histogram": [large(1 << 26)],
        "scatter_add": [large(1 << 26)] * 2,
        "scatter_atomic": [large(1 << 26)] * 2,
        "sosfilt": [(64, *large(1 << 20))],
        "resample_poly": [(64, *large(441000))],
        "median_5x5": [(side(2048),) * 2],
        "grad_phase": [large(4096, 128, 128), (128, 128), large(4096, 128, 128)],
        "grad_pulse": pulses(16384, 4096),
        "grad_asian": [(1,), (1,)],
        "heat_loop": [(side(256),) * 2],
        "heat_large": [(n, n)],
        "jacobi_3d": [(large(382)[0] + 2, 384, 384)],
        "cg_small": [(max(side(512), 64),) * 2],
        "split_step": [(side(2048),) * 2] * 2,
        "path_loop": [large(1 << 22)],
    }
    arrays = [peer.uniform(shape) for shape in shapes[job]]
    complex_inputs = {"pulse": (0, 2), "beamform": (0, 1), "phase": (0, 1), "split": (0,)}
    for position in complex_inputs.get(job.removeprefix("grad_").split("_")[0], ()):
        arrays[position] = arrays[position] + 1j * peer.uniform(shapes[job][position])
    if job == "small_solve":
        arrays[0] = arrays[0] + 8 * peer.identity(8)
    if job.startswith("scatter"):
        arrays[0] = peer.to_indices(arrays[0] * SCATTER_BINS) % SCATTER_BINS
    if job == "mlp_half":
        arrays = [peer.to_half(x) for x in (arrays[0], arrays[1], arrays[2] - 256)]
    if job == "sosfilt":
        arrays.append(peer.xp.asarray(design().butter(8, 0.2, output="sos").astype("float32")))
    if job == "resample_poly":
        taps = design().firwin(3201, 1 / 160, window=("kaiser", 5.0))
        arrays.append(peer.xp.asarray(taps.astype("float32")))
    if job == "grad_asian":
        arrays = [0 * arrays[0] + 100, 0 * arrays[1] + 0.3, peer.key]
    if job == "cg_small":
        b = arrays[0]
        arrays = [0 * b, b, b, peer.xp.sum(b * b)]
    if job == "split_step":
        arrays[1] = peer.xp.exp(1j * arrays[1])
    if job == "path_loop":
        arrays += [0.04 + 0 * arrays[0]] + ([] if peer.key is None else [peer.key])
    return arrays or [peer.key]


def milliseconds(peer: Peer, job: str, function: Function, rounds: int) -> float:
    """The median of `rounds` rounds. With none, runs the job once and returns 0."""
    arrays = inputs_of(peer, job)
    calls = 1 if job in TURNS else peer.calls
    peer.wait(function(*arrays))
    times = []
    for _ in range(rounds + 1 if rounds else 0):
        start = time.perf_counter()
        for _ in range(calls):
            result = function(*arrays)
        peer.wait(result)
        times.append((time.perf_counter() - start) * 1e3 / calls)
    return statistics.median(times[1:] or [0.0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("jobs", nargs="+")
    parser.add_argument("--shrink", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    replies = sys.stdout
    sys.stdout = sys.stderr

    peer = PEERS[options.peer](options.shrink)
    functions = {job: peer.compiled(getattr(peer, job)) for job in options.jobs}
    for job in functions.keys() & TURNS:
        functions[job] = peer.repeated(functions[job], TURNS[job])
    for job, function in functions.items():
        # The peers share the device here. A failure that is real comes again below.
        with contextlib.suppress(Exception):
            milliseconds(peer, job, function, 0)
        peer.free_memory()
    print("ready", file=replies, flush=True)
    sys.stdin.readline()

    rows: dict[str, dict[str, Any]] = {}
    for job, function in functions.items():
        try:
            rows[job] = {"ms": milliseconds(peer, job, function, options.rounds)}
        except NotImplementedError:
            continue  # the library has no such function
        except Exception as error:  # noqa: BLE001 - each library has its own errors
            rows[job] = {"failure": repr(error)[:200]}
        peer.free_memory()
    print(json.dumps({"version": peer.version, "rows": rows}), file=replies, flush=True)


if __name__ == "__main__":
    main()
