"""The pictures of a training report, as PNG."""

import io
from collections.abc import Sequence
from textwrap import shorten

import matplotlib
import torch
from matplotlib.figure import Figure
from torch import Tensor

from indexer.training.validation_metrics import SplitScores

_POINTS = 2000
_STYLE = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


def plots(
    history: Tensor,
    measured: SplitScores,
    shown: Tensor,
    names: Sequence[str],
    queries: Sequence[str],
) -> dict[str, bytes]:
    """`shown` are the columns to draw, with their captions and the sentences made of them."""
    names, queries = (
        [shorten(text, 32, placeholder="…") for text in texts] for texts in (names, queries)
    )
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        return {
            "The loss over its floor": _png(_loss(history)),
            "Mean cosine of each class with each description": _png(
                _heat_map(measured, shown, names, queries)
            ),
            "Pictures (dots) and descriptions (stars), by PCA": _png(_pca(measured, shown, names)),
        }


def _loss(history: Tensor) -> Figure:
    figure = Figure((8, 3.2), layout="constrained")
    axes, (loss, floor) = figure.subplots(), history.cpu().T
    window = max(1, len(loss) // 50)
    axes.plot(loss, color="C0", alpha=0.25, linewidth=0.8)
    smooth = loss.unfold(0, window, 1).mean(1)
    axes.plot(torch.arange(len(smooth)) + window // 2, smooth, color="C0", label="loss")
    axes.axhline(
        float(floor.mean()), color="C1", linestyle="--", label=f"floor, {floor.mean():.3f}"
    )
    axes.set(xlabel="step", ylabel="loss")
    axes.legend(frameon=False)
    return figure


def _heat_map(measured: SplitScores, shown: Tensor, names: list[str], queries: list[str]) -> Figure:
    figure = Figure((8, 6.2), layout="constrained")
    axes, heat = figure.subplots(), measured.by_caption(measured.cosines[:, shown])[shown]
    figure.colorbar(axes.imshow(heat, cmap="viridis"), shrink=0.8)
    axes.set_xticks(range(len(shown)), queries, rotation=40, ha="right")
    axes.set_yticks(range(len(shown)), names)
    middle = (heat.min() + heat.max()) / 2
    for row, column in torch.cartesian_prod(*[torch.arange(len(shown))] * 2).tolist():
        value = heat[row, column]
        colour = "black" if value > middle else "white"
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour, size=7)
    return figure


def _pca(measured: SplitScores, shown: Tensor, names: list[str]) -> Figure:
    """Each side is centred on its own mean: in pretrained models the gap between them is vast."""
    rows = measured.right[:, shown].any(1).nonzero()[:_POINTS, 0]
    pictures, texts = measured.picture_vectors[rows], measured.caption_vectors[shown]
    pictures, texts = pictures - pictures.mean(0), texts - texts.mean(0)
    plane = torch.linalg.svd(torch.cat([pictures, texts]), full_matrices=False).Vh[:2].T
    figure = Figure((8, 5.5), layout="constrained")
    axes = figure.subplots()
    for number, (column, name) in enumerate(zip(shown, names, strict=True)):
        dots, star = pictures[measured.right[rows, column]] @ plane, texts[number] @ plane
        axes.scatter(dots[:, 0], dots[:, 1], s=10, alpha=0.45, color=f"C{number}", linewidths=0)
        axes.scatter(
            star[0],
            star[1],
            s=240,
            marker="*",
            color=f"C{number}",
            edgecolors="k",
            label=name,
            zorder=3,
        )
    axes.set(xticks=[], yticks=[])
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _png(figure: Figure) -> bytes:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=120, metadata={"Software": None})
    return png.getvalue()
