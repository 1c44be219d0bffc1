"""One self-contained HTML page of tables, plots and rows of results."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment


@dataclass(frozen=True)
class Tile:
    jpeg: bytes | None
    right: bool | None
    """None if it is not judged."""

    note: str
    path: str = ""


@dataclass(frozen=True)
class Gallery:
    query: str
    note: str
    tiles: Sequence[Tile]
    large: bool = False
    """For pictures to be studied whole, beside their paths."""


def write_report(
    path: Path,
    title: str,
    summary: Sequence[str],
    tables: Mapping[str, Sequence[Sequence[object]]],
    plots: Mapping[str, bytes],
    galleries: Mapping[str, Sequence[Gallery]],
) -> None:
    """`summary` is paragraphs, and the rest go by heading. A table's first row is its header."""
    environment = Environment(autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    template = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    page = template.render(
        title=title, summary=summary, tables=tables, plots=plots, galleries=galleries
    )
    path.write_text(page, encoding="utf-8", errors="replace")
