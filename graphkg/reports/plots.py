"""Plots, as SVG text to put in a page."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_STYLE: Any = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "font.family": "sans-serif",
}
_BLUE, _GREY = "#2f6fb3", "#a5abb6"


class _Plot:
    axes: Axes
    svg: str


@contextmanager
def _plot(title: str, x: str = "", y: str = "") -> Iterator[_Plot]:
    with matplotlib.rc_context(_STYLE):
        plot, figure = _Plot(), Figure((4.9, 3.3), layout="constrained")
        plot.axes = figure.subplots()
        plot.axes.set(title=title, xlabel=x, ylabel=y)
        yield plot
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        plot.svg = text.getvalue()[text.getvalue().index("<svg") :]


def against_baseline(metrics: Mapping[str, Any]) -> str:
    part = "ranking" if metrics["ranking"] else "classification"
    names = {
        "ranking": {"mrr": "MRR", "hits_at_1": "Hits@1", "hits_at_10": "Hits@10", "hits_at_100": "Hits@100"},
        "classification": {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"},
    }[part]
    bars = [
        (metrics["model"], metrics[part], _BLUE),
        ("degree baseline", metrics["baselines"]["degree"][part], _GREY),
    ]
    with _plot(f"Held-out {part}" + ", with 95% intervals" * (part == "ranking")) as plot:
        for offset, (label, figures, colour) in zip((-0.2, 0.2), bars, strict=True):
            places = [number + offset for number in range(len(names))]
            plot.axes.bar(places, [figures[key] for key in names], 0.38, label=label, color=colour)
            for place, key in zip(places, names, strict=True):
                if "intervals" in figures:
                    plot.axes.vlines(place, *figures["intervals"][key], color="#222", linewidth=1)
        plot.axes.set_xticks(range(len(names)), list(names.values()))
        plot.axes.margins(y=0.22)
        plot.axes.legend(loc="upper left", ncols=2)
    return plot.svg


def calibration(metrics: Mapping[str, Any]) -> str:
    logarithmic = bool(metrics["ranking"])
    bins = [b for b in metrics["calibration"]["bins"] if b["observed"] > 0 or not logarithmic]
    predicted, observed = ([b[key] for b in bins] for key in ("predicted", "observed"))
    with _plot("Calibration on the test split", "probability given", "share that were true") as plot:
        ends = [min(predicted + observed, default=0.01), max(predicted + observed, default=1)]
        plot.axes.plot(ends, ends, "--", color=_GREY, label="perfect")
        plot.axes.plot(predicted, observed, "o-", color=_BLUE, label=metrics["model"])
        if logarithmic:
            plot.axes.set(xscale="log", yscale="log")
            for axis in (plot.axes.xaxis, plot.axes.yaxis):
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter("")
        plot.axes.legend()
    return plot.svg


def curves(title: str, x: str, y: str, lines: Mapping[str, tuple[Sequence[Any], Sequence[float]]]) -> str:
    with _plot(title, x, y) as plot:
        for label, (across, up) in lines.items():
            plot.axes.plot(across, up, "o-", label=label, markersize=4)
        plot.axes.legend(fontsize=8)
    return plot.svg


def convergence(histories: Mapping[str, Sequence[Mapping[str, float]]]) -> list[str]:
    """One plot for each figure that some run recorded by epoch."""
    plots = []
    for key in ("loss", "valid_mrr", "valid_accuracy"):
        lines = {
            name: ([epoch["epoch"] for epoch in history], [epoch[key] for epoch in history])
            for name, history in histories.items()
            if history and key in history[0]
        }
        if lines:
            plots.append(curves(f"{key.replace('_', ' ').capitalize()} by epoch", "epoch", "", lines))
    return plots
