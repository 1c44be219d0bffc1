"""The plot of how times and sizes grow with the library."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

_PANELS = {
    "Searching, ms": {
        "baseline": "baseline",
        "text search": "text",
        "folder, half": "filter passing 50%",
        "folder, hundredth": "filter passing 1%",
        "folder, rare": "filter passing 0.01%",
    },
    "Everything else, ms": {
        "start": "start to first answer",
        "facets": "facets",
        "status": "status",
        "duplicate report": "duplicate report",
        "listing": "listing",
        "duplicate candidates": "one photo's candidates",
        "thumbnail": "reading a thumbnail",
    },
    "Memory, MiB": {"memory, MiB": "the server, after picture queries"},
}


def plot_growth(found: Mapping[int, Mapping[str, float]], file: Path) -> None:
    figure, counts = Figure(figsize=(12, 6), layout="constrained"), sorted(found)
    for axes, (title, lines) in zip(figure.subplots(1, 3), _PANELS.items(), strict=True):
        for name, label in lines.items():
            axes.loglog(counts, [found[count][name] for count in counts], "o-", label=label)
        low = axes.get_ylim()[0]
        axes.autoscale(False)
        axes.loglog(
            counts, [low * count / counts[0] for count in counts], "k:", label="as the library"
        )
        axes.set(title=title, xlabel="Photos")
        axes.set_xticks(counts, [f"{count:,}" for count in counts])
        axes.yaxis.set_major_formatter("{x:,g}")
        if not title.startswith("Everything"):  # Less than a power of ten.
            axes.yaxis.set_minor_formatter("{x:,g}")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), frameon=False)
    figure.savefig(file, dpi=90)
