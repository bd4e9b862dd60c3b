"""The benchmark's results as Markdown tables."""

import statistics
from collections.abc import Callable, Iterable
from typing import Any

Row = dict[str, Any]
Suite = dict[str, Any]

PEER_TITLES = {
    "numpy": "NumPy",
    "cupy": "CuPy",
    "torch": "PyTorch",
    "compile": "torch.compile",
    "jax": "JAX",
    "cufftdx": "cuFFTDx",
}


def markdown(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, *(row + [""] * (len(header) - len(row)) for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    return "\n".join(
        "| " + " | ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) + " |"
        for line in lines
    )


def ms(row: Row, field: str = "ms") -> str:
    value = row.get(field)
    return f"{value:.{3 if value < 10 else 1}f}" if value else "failed" if row else "-"


def gigabytes_a_second(row: Row, field: str = "ms") -> float:
    return float(row["bytes"] / row[field] / 1e6)


def share(suite: Suite, row: Row) -> str:
    if not row["bytes"] or not suite["copy_rate"]:
        return "-"
    return f"{gigabytes_a_second(row) / suite['copy_rate']:.0%}"


def libraries(suite: Suite) -> dict[str, Suite]:
    """The peers that are array libraries. A kernel written by hand is only shown beside them."""
    return {name: peer for name, peer in suite["peers"].items() if name != "cufftdx"}


def speedups(suite: Suite) -> dict[str, float]:
    """Lazuli's speed over the fastest array library's, for each job that has both."""
    found = {}
    for job, row in suite["rows"].items():
        times = [peer["rows"].get(job, {}).get("ms") for peer in libraries(suite).values()]
        if "ms" in row and any(times):
            found[job] = min(filter(None, times)) / row["ms"]
    return found


def table(suite: Suite, header: list[str], cells: Callable[[str, Row], list[str]]) -> str:
    rows = suite["rows"].items()
    return markdown(header, ([n, *(cells(n, r) if "ms" in r else ["failed"])] for n, r in rows))


def mean_line(what: str, ratios: dict[str, float]) -> str:
    if not ratios:
        return ""
    mean = statistics.geometric_mean(ratios.values())
    least, worst = min((ratio, name) for name, ratio in ratios.items())
    return f"\n\n{what}: geometric mean {mean:.2f}x of {len(ratios)}; worst {worst}, {least:.2f}x."


def jobs(suite: Suite) -> str:
    peers, ratios = suite["peers"], speedups(suite)

    def cells(job: str, row: Row) -> list[str]:
        others = [ms(peer["rows"].get(job, {})) for peer in peers.values()]
        ratio = f"{ratios[job]:.2f}x" if job in ratios else "-"
        return [ms(row), *others, ratio, share(suite, row), str(row["steps"] or "-")]

    titles = [
        f"{PEER_TITLES[name]} {peer['version'].split('+')[0]}" for name, peer in peers.items()
    ]
    header = ["Job (ms)", "Lazuli", *titles, "Speed-up", "Of copy rate", "Steps"]
    return table(suite, header, cells) + mean_line("Over the fastest peer", ratios)


def shapes(suite: Suite) -> str:
    return table(
        suite,
        ["Shape", "ms", "GB/s", "Of copy rate", "Steps"],
        lambda _, r: [ms(r), f"{gigabytes_a_second(r):.0f}", share(suite, r), str(r["steps"])],
    )


def against(suite: Suite, ours: str, theirs: str) -> str:
    return table(
        suite,
        ["Case (ms)", ours, theirs, "Speed-up", "Steps"],
        lambda _, r: [
            ms(r),
            ms(r, "reference_ms"),
            f"{r['reference_ms'] / r['ms']:.2f}x",
            str(r["steps"]),
        ],
    )


def fft(suite: Suite, groups: tuple[str, ...]) -> str:
    text = against(suite, "Default", "fuse_fft = false")
    timed = {name: row for name, row in suite["rows"].items() if "ms" in row}
    for group in groups:
        ratios = {name: r["reference_ms"] / r["ms"] for name, r in timed.items() if group in name}
        text += mean_line(group, ratios)
    return text


def matrices(suite: Suite) -> str:
    def cells(_: str, row: Row) -> list[str]:
        ratio = f"{row['reference_ms'] / row['ms']:.2f}x"
        return [ms(row), ms(row, "reference_ms"), ratio, share(suite, row)]

    return table(suite, ["Case (ms)", "Default", "fuse = false", "Speed-up", "Of copy rate"], cells)


def small(suite: Suite) -> str:
    def cells(_: str, row: Row) -> list[str]:
        ours, bare = row["ms"] * 1e3, row["reference_ms"] * 1e3
        return [f"{ours:.2f}", f"{bare:.2f}", f"{ours - bare:.2f}"]

    return table(suite, ["Host time (us)", "Build and evaluate", "Bare launch", "Beyond it"], cells)


def transfers(suite: Suite, header: tuple[str, str] = ("Transfer (GB/s)", "cudaMemcpy")) -> str:
    def cells(_: str, row: Row) -> list[str]:
        ours, direct = gigabytes_a_second(row), gigabytes_a_second(row, "reference_ms")
        return [f"{ours:.1f}", f"{direct:.1f}", f"{ours / direct:.0%}"]

    return table(suite, [header[0], "Lazuli", header[1], "Share"], cells)


FORMATS: dict[str, tuple[str, Callable[[Suite], str]]] = {
    "jobs": ("Jobs beside other libraries", jobs),
    "shapes": ("Awkward shapes and types", shapes),
    "fft": ("Fused transforms", lambda s: fft(s, ("float32", "float64"))),
    "lengths": ("Transforms of random lengths", lambda s: fft(s, ("pulse_compression", "welch"))),
    "matrices": ("Small matrices", matrices),
    "vendor": ("Plain transforms and products", lambda s: against(s, "Lazuli", "Direct call")),
    "small": ("Small work", small),
    "startup": ("Start-up", lambda s: table(s, ["Ready in", "ms"], lambda _, r: [ms(r)])),
    "transfers": ("Transfers", transfers),
    "files": ("Files", lambda s: transfers(s, ("File (GB/s)", "Slower of reading and copying"))),
    "cpu": ("Jobs on the CPU", jobs),
}


def section(name: str, suite: Suite) -> str:
    title, body = FORMATS[name]
    setting = f"On {suite['device']}, which copies at {suite['copy_rate']:.0f} GB/s"
    if suite["shrink"] > 1:
        setting += f"; sizes divided by {suite['shrink']}"
    sides = {"Lazuli": suite, **{PEER_TITLES[peer]: side for peer, side in suite["peers"].items()}}
    failures = "".join(
        f"\n- {who} failed at {job}: {row['failure']}"
        for who, side in sides.items()
        for job, row in side["rows"].items()
        if "failure" in row
    )
    return f"## {title}\n\n{setting}.\n\n{body(suite)}\n{failures}"
