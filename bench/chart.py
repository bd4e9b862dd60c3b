#!/usr/bin/env python3
"""Draws Lazuli's speed over the fastest peer, job by job, from the JSON of run.py --out."""

import argparse
import json
import statistics
from pathlib import Path

import tables
from matplotlib.figure import Figure

BLUE, GREY = "#26619c", "#8a8f98"


def fastest_peer(suite: tables.Suite, job: str) -> str:
    peers = tables.libraries(suite)
    times = {name: peer["rows"].get(job, {}).get("ms") for name, peer in peers.items()}
    return tables.PEER_TITLES[min((ms, name) for name, ms in times.items() if ms)[1]]


def draw(suite: tables.Suite) -> Figure:
    ratios = dict(sorted(tables.speedups(suite).items(), key=lambda item: item[1]))
    figure = Figure(figsize=(8, 1.3 + 0.3 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    colours = [BLUE if ratio >= 1 else GREY for ratio in ratios.values()]
    bars = axes.barh(list(ratios), list(ratios.values()), color=colours, height=0.7)
    labels = [f"{ratio:.2f}x {fastest_peer(suite, job)}" for job, ratio in ratios.items()]
    for label in axes.bar_label(bars, labels, padding=4, fontsize=9):
        label.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 1})
    axes.axvline(1, color="black", linewidth=0.8, linestyle=":")
    axes.margins(y=0.01)
    axes.set_xlim(0, 1.3 * max(1, *ratios.values()))
    axes.set_xlabel("Speed over the fastest other library (1 is level; higher is better)")
    mean = statistics.geometric_mean(ratios.values())
    axes.set_title(f"Lazuli on {suite['device']}: geometric mean {mean:.2f}x", loc="left", size=11)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(axis="y", length=0)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path, help="an .svg or .png file")
    parser.add_argument("--suite", choices=["jobs", "cpu"], default="jobs")
    options = parser.parse_args()
    suite = json.loads(options.results.read_text()).get(options.suite)
    if not suite or not tables.speedups(suite):
        parser.error(f"{options.results} has no peer's times for the suite '{options.suite}'")
    draw(suite).savefig(options.picture, dpi=150, metadata={"Date": None})


if __name__ == "__main__":
    main()
