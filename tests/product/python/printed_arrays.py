"""`write FOLDER` saves arrays, each beside the text that NumPy prints for it."""

import sys
from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)
NAN, INF = np.nan, np.inf


def arrays():
    for dtype in ["?", "i1", "u8", "f4", "c16"]:
        for shape in [(), (0,), (2, 0), (1,), (60,), (3, 30), (2, 3, 4), (2, 1, 2, 2)]:
            yield (
                (rng.random(shape) * 100 - 20 * (dtype != "u8")).astype(dtype)
                if shape
                else (np.array(1, dtype))
            )
    for shape in [(1000,), (1001,), (40, 50), (6, 7, 50), (400, 3)]:
        yield rng.normal(size=shape)
    yield np.array([True, True])
    yield np.array([np.iinfo("i8").min, 0])
    yield np.array([np.iinfo("u8").max, 0], "u8")
    special = [[0.0, -0.0], [NAN], [NAN, -INF], [1.5, NAN, INF], [1e-7, -INF, 2], [0.1, 0.25, 3]]
    for dtype in ["f2", "f4", "f8", "c8", "c16"]:
        limits = np.finfo(dtype)
        for values in [
            *special,
            [1e-4, 2e-4],
            [0.3, 1e-5],
            [limits.max, limits.smallest_subnormal],
        ]:
            x = np.array(values, dtype)
            if x.dtype.kind == "c":
                x.imag = values[::-1]
            yield from (x, x[0], x[-1])
        for scale in [1e-5, 1e-3, 0.1, 1, 30, 3000] + [1e7, 1e9, 1e17] * (dtype != "f2"):
            for decimals in (0, 2, 20):
                x = np.round(rng.uniform(-9, 9, (2, 9)), decimals) * scale
                x = (x[0] + 1j * x[1] if dtype[0] == "c" else x[0]).astype(dtype)
                yield from (x, x[0])


def changed_in_numpy_2_3(x):
    """Narrow types now take an exponent sooner, and Lazuli prints as they do now."""
    limit = {"e": 1e3, "f": 1e6, "F": 1e6}.get(x.dtype.char, INF)
    return any(np.any(np.isfinite(part) & (abs(part) >= limit)) for part in (x.real, x.imag))


for number, array in enumerate(arrays()):
    if np.lib.NumpyVersion(np.__version__) >= "2.3.0" or not changed_in_numpy_2_3(array):
        np.save(Path(sys.argv[2], f"{number}.npy"), array)
        Path(sys.argv[2], f"{number}.txt").write_text(str(np.asarray(array)))
