"""The jobs of jobs.hpp, for any library that is like NumPy. peers.py runs and times them."""

import importlib
import math
from collections.abc import Callable
from typing import Any

Array = Any
Shape = tuple[int, ...]
State = tuple[Array, ...]
Function = Callable[..., Any]

TURNS = {
    "heat_loop": 1000,
    "heat_large": 20,
    "jacobi_3d": 20,
    "cg_small": 200,
    "split_step": 20,
    "path_loop": 100,
}
RATE, VOLATILITY = 0.02, 0.3
SOFTENING = 0.01
SCATTER_BINS = 65536
FIXINGS = 64


class Peer:
    """The jobs, written once against a NumPy-like module. A subclass adds what differs."""

    calls = 10

    def __init__(self, module: str, shrink: int) -> None:
        self.xp: Any = importlib.import_module(module)
        self.version: str = importlib.import_module(module.split(".")[0]).__version__
        self.shrink = shrink
        self.paths = (1 << 28) // shrink
        self.key: Any = None

    def uniform(self, shape: Shape) -> Array:
        raise NotImplementedError

    def normal(self, key: Any, count: int) -> Array:
        raise NotImplementedError

    def erf(self, x: Array) -> Array:
        raise NotImplementedError

    def frames(self, x: Array, size: int, hop: int) -> Array:
        """Windows that overlap by up to half, and end where `x` does."""
        count, step = (x.size - size) // hop + 1, x.itemsize
        return self.xp.lib.stride_tricks.as_strided(x, (count, size), (hop * step, step))

    def to_half(self, x: Array) -> Array:
        return x.astype("float16")

    def to_indices(self, x: Array) -> Array:
        return x.astype(int)

    def identity(self, size: int) -> Array:
        return self.xp.eye(size, dtype="float32")

    def wait(self, result: Any) -> None:
        """Returns once all work has ended."""

    def free_memory(self) -> None:
        """Hands cached device memory back, for the peer that is being timed."""

    def compiled(self, function: Function) -> Function:
        return function

    def repeated(self, step: Function, turns: int) -> Function:
        def loop(*state: Array) -> State:
            for _ in range(turns):
                state = step(*state)
            return state

        return loop

    def assigned(self, x: Array, where: tuple[slice, ...], value: Array) -> Array:
        x[where] = value
        return x

    def scipy(self, name: str) -> Any:
        """The library's counterpart of a module of SciPy."""
        raise NotImplementedError(f"it has no such function of scipy.{name}")

    def with_gradients(self, function: Function, *arguments: Array) -> Any:
        raise NotImplementedError("it has no gradients")

    def triad(self, x: Array, y: Array, z: Array) -> Array:
        return 2.0 * x + 3.0 * y - z

    def black_scholes(self, u: Array, v: Array, w: Array) -> tuple[Array, Array]:
        def cdf(d: Array) -> Array:
            return 0.5 + 0.5 * self.erf(d * math.sqrt(0.5))

        spot, strike, years = 50.0 + 100.0 * u, 50.0 + 100.0 * v, 0.25 + w
        spread = VOLATILITY * self.xp.sqrt(years)
        d1 = (self.xp.log(spot / strike) + (RATE + 0.5 * VOLATILITY**2) * years) / spread
        discounted = strike * self.xp.exp(-RATE * years)
        call = spot * cdf(d1) - discounted * cdf(d1 - spread)
        return call, call - spot + discounted

    def relative_error(self, a: Array, b: Array) -> Array:
        xp = self.xp
        scale = xp.maximum(xp.abs(a), xp.abs(b))
        return xp.max(xp.where(scale > 0, xp.abs(a - b) / scale, 0.0))

    def softmax(self, x: Array) -> Array:
        e = self.xp.exp(x - self.xp.amax(x, axis=1, keepdims=True))
        return e / self.xp.sum(e, axis=1, keepdims=True)

    def standardize(self, x: Array) -> Array:
        xp = self.xp
        centred = x - xp.mean(x, axis=0, keepdims=True)
        return centred / xp.sqrt(xp.mean(centred * centred, axis=0, keepdims=True))

    def monte_carlo(self, key: Any) -> Array:
        price = 100.0 * self.xp.exp(-0.025 + 0.3 * self.normal(key, self.paths))
        return self.xp.mean(self.xp.where(price > 105.0, price - 105.0, 0.0))

    def pulse_compression(self, pulses: Array, window: Array, reply: Array) -> Array:
        return power(self.xp.fft.ifft(self.xp.fft.fft(pulses * window) * reply))

    def welch(self, x: Array, window: Array) -> Array:
        spectra = self.xp.fft.rfft(self.frames(x, len(window), len(window) // 2) * window)
        return self.xp.mean(power(spectra), axis=0)

    def filter_2d(self, images: Array, gain: Array) -> Array:
        return self.xp.fft.irfft2(self.xp.fft.rfft2(images) * gain)

    pulse_16384 = pulse_65536 = pulse_1m = pulse_1009 = pulse_2860 = pulse_compression
    filter_4096 = filter_2d

    def poisson_3d(self, volume: Array, gain: Array) -> Array:
        return self.xp.fft.irfftn(self.xp.fft.rfftn(volume) * gain)

    def fir_long(self, x: Array, taps: Array) -> Array:
        """Overlap-save in blocks of 4096, which is faster than one transform of the whole."""
        fft, overlap = self.xp.fft, len(taps) - 1
        count, hop = len(x) + overlap, 4096 - overlap
        after = -(-count // hop) * hop - len(x)
        padded = self.xp.concatenate([x[:overlap] * 0, x, x[:after] * 0])
        spectra = fft.rfft(self.frames(padded, 4096, hop)) * fft.rfft(taps, 4096)
        return fft.irfft(spectra)[:, overlap:].reshape(-1)[:count]

    def nearest_centre(self, points: Array, centres: Array) -> Array:
        lengths = self.xp.sum(centres * centres, axis=1)
        return self.xp.argmin(lengths - 2.0 * (points @ centres.T), axis=1)

    def matrix_chain(self, a: Array, b: Array, v: Array) -> Array:
        return self.xp.linalg.multi_dot([a, b, v])

    knn_128 = nearest_centre

    def small_matmul(self, a: Array, b: Array) -> Array:
        """On a GPU this is faster than `a @ b`, which calls cuBLAS."""
        return self.xp.sum(a[..., None] * b[:, None], axis=2)

    def small_solve(self, a: Array, b: Array) -> Array:
        return self.xp.linalg.solve(a, b)

    def mlp_half(self, x: Array, weights: Array, bias: Array) -> Array:
        return (x @ weights + bias).clip(0, None)

    def beamform(self, weights: Array, signals: Array) -> Array:
        return self.xp.mean(power(weights @ signals), axis=1)

    def fir_direct(self, x: Array, taps: Array) -> Array:
        """A sum of shifted slices, which a compiler makes into one kernel."""
        count = len(x) - len(taps) + 1
        return sum(x[k : k + count] * taps[k] for k in range(len(taps)))

    def conv_7x7(self, image: Array, taps: Array) -> Array:
        n = len(image) - 6
        return sum(image[y : y + n, x : x + n] * taps[y, x] for y in range(7) for x in range(7))

    def nbody(self, positions: Array) -> list[Array]:
        """An array for each component, which is faster than a last axis of three."""
        x, y, z = (positions[None, :, k] - positions[:, None, k] for k in range(3))
        inverse = (x * x + y * y + z * z + SOFTENING) ** -0.5
        weight = inverse * inverse * inverse
        return [self.xp.sum(apart * weight, axis=1) for apart in (x, y, z)]

    def sort(self, x: Array) -> Array:
        return self.xp.sort(x)

    sort_rows = sort

    def top_16(self, x: Array) -> Array:
        """In no order, which is less than Lazuli gives."""
        return self.xp.argpartition(x, -16, axis=1)[:, -16:]

    def median_rows(self, x: Array) -> Array:
        return self.xp.median(x, 1)

    def histogram(self, x: Array) -> Array:
        return self.xp.histogram(x, 256, (0.0, 1.0))[0]

    def scatter_atomic(self, indices: Array, x: Array) -> Array:
        """Sums in any order, whose last bits may change from run to run."""
        total = self.xp.zeros(SCATTER_BINS, dtype="float32")
        self.xp.add.at(total, indices, x)
        return total

    def scatter_add(self, indices: Array, x: Array) -> Array:
        """The same sums, repeatable to the bit as Lazuli's are."""
        raise NotImplementedError("it has no repeatable scatter")

    def sosfilt(self, x: Array, sections: Array) -> Array:
        return self.scipy("signal").sosfilt(sections, x)

    def resample_poly(self, x: Array, taps: Array) -> Array:
        """The filter is given, so that its design is not timed."""
        return self.scipy("signal").resample_poly(x, 160, 147, -1, taps.copy())

    def median_5x5(self, image: Array) -> Array:
        return self.scipy("ndimage").median_filter(image, 5)

    def grad_phase(self, x: Array, probe: Array, measured: Array) -> Any:
        def misfit(image: Array) -> Array:
            return self.xp.sum((self.xp.abs(self.xp.fft.fft2(image * probe)) - measured) ** 2)

        return self.with_gradients(misfit, x)

    def grad_pulse(self, pulses: Array, window: Array, reply: Array) -> Any:
        def log_power(gain: Array) -> Array:
            return self.xp.sum(self.xp.log(self.pulse_compression(pulses, window, gain)))

        return self.with_gradients(log_power, reply)

    def grad_asian(self, spot: Array, sigma: Array, key: Any) -> Any:
        def price(start: Array, spread: Array) -> Array:
            draws = self.normal(key, self.paths).reshape(-1, FIXINGS)
            moves = (RATE - 0.5 * spread * spread) / FIXINGS + spread / math.sqrt(FIXINGS) * draws
            average = self.xp.mean(start * self.xp.exp(self.xp.cumsum(moves, 1)), 1)
            return self.xp.mean((average - 100).clip(0, None))

        return self.with_gradients(price, spot, sigma)

    # Each of the rest is one turn of a loop in TURNS, from a state to the next.

    def around(self, u: Array) -> Array:
        roll = self.xp.roll
        return roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1)

    def heat_loop(self, u: Array) -> State:
        return (u + 0.1 * (self.around(u) - 4.0 * u),)

    heat_large = heat_loop

    def jacobi_3d(self, u: Array) -> State:
        i, low, high = slice(1, -1), slice(-2), slice(2, None)
        total = u[low, i, i] + u[high, i, i] + u[i, low, i] + u[i, high, i]
        return (self.assigned(u, (i, i, i), (total + u[i, i, low] + u[i, i, high]) * (1 / 6)),)

    def cg_small(self, x: Array, residual: Array, direction: Array, error: Array) -> State:
        image = 4.001 * direction - self.around(direction)
        length = error / self.xp.sum(direction * image)
        residual = residual - length * image
        new_error = self.xp.sum(residual * residual)
        return x + length * direction, residual, residual + new_error / error * direction, new_error

    def split_step(self, wave: Array, propagator: Array) -> State:
        spectrum = self.xp.fft.fft2(wave * self.xp.exp(0.01j * power(wave)))
        return self.xp.fft.ifft2(spectrum * propagator), propagator

    def path_loop(self, log_price: Array, variance: Array, *keys: Any) -> State:
        first, second = (self.normal(key, len(variance)) for key in keys or (None, None))
        spread = self.xp.sqrt(0.01 * variance.clip(0, None))
        return (
            log_price - 0.005 * variance + spread * first,
            variance + 0.02 * (0.04 - variance) + 0.3 * spread * second,
        )


def power(z: Array) -> Array:
    return z.real * z.real + z.imag * z.imag
