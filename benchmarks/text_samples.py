"""Pictures with text, and what RapidOCR's defaults read in them. Both are made once, and kept."""

import html
import json
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from benchmarks.places import DATA, WORK
from tests.support.browser import chromium
from tests.support.running import ROOT

# Width and height in CSS pixels, the pixel ratio, and the type's size: phones, a tablet, desktops.
_SCREENS = [(390, 844, 3, 16), (360, 780, 3, 13), (375, 667, 2, 15), (820, 1180, 2, 17)]
_SCREENS += [(1920, 1080, 1, 14), (1440, 900, 2, 14), (1366, 768, 1, 13), (412, 915, 2.625, 14)]


def receipts() -> list[Path]:
    return sorted((DATA / "receipts/photos").iterdir())


def camera_photos() -> list[Path]:
    return sorted((DATA / "camera").glob("*/*"))


def everyday_photos() -> list[Path]:
    return sorted((DATA / "everyday").iterdir())


def enlarged_photos() -> list[Path]:
    """Everyday photos at a camera's size, since few of the camera photos have any text."""
    (WORK / "enlarged").mkdir(exist_ok=True)
    copies = {photo: WORK / "enlarged" / photo.name for photo in everyday_photos()[::2]}
    for photo, copy in copies.items():
        if not copy.exists():
            picture = ImageOps.contain(Image.open(photo).convert("RGB"), (4000, 4000))
            picture.save(copy, quality=90)
    return list(copies.values())


def screenshots() -> list[Path]:
    """Paragraphs of the manual as a browser shows them, in light and dark."""
    paths = [WORK / "screenshots" / f"{number}.png" for number in range(len(_SCREENS))]
    if all(path.exists() for path in paths):
        return paths
    pages = sorted((ROOT / "docs").glob("*.md"))
    with chromium() as browser:
        for number, (width, height, ratio, size) in enumerate(_SCREENS):
            prose = [line for line in pages[number].read_text().split("\n") if line[:1].isalpha()]
            colours = ["color:#222", "color:#ccc;background:#111"][number % 2]
            style = f"font:{size}px/1.5 sans-serif;max-width:44em;margin:2em;{colours}"
            body = "".join(f"<p>{html.escape(line)}" for line in prose[:6])
            viewport = {"width": width, "height": height}
            page = browser.new_page(viewport=viewport, device_scale_factor=ratio)
            page.set_content(f'<body style="{style}"><h1>{pages[number].stem}</h1>{body}')
            page.screenshot(path=paths[number])
    return paths


@cache
def default_reader(threads: int = -1) -> Callable[[Path], Any]:
    """RapidOCR as it comes, but on OpenVINO, and told where its models are."""
    import indexer.encoders.openvino  # noqa: F401  It turns OpenVINO's telemetry off.

    # isort: split
    import rapidocr

    models = Path(rapidocr.__file__).with_name("models")
    settings = {
        "Global.log_level": "error",
        "EngineConfig.openvino.inference_num_threads": threads,
    }
    for stage in ("Det", "Cls", "Rec"):
        settings[f"{stage}.engine_type"] = rapidocr.EngineType.OPENVINO
        settings[f"{stage}.model_path"] = str(next(models.glob(f"*_{stage.lower()}_*.onnx")))
    return rapidocr.RapidOCR(params=settings)


def default_lines(paths: Sequence[Path]) -> dict[Path, list[tuple[str, float]]]:
    """Each line with the reader's confidence."""
    kept = WORK / "rapidocr-lines.json"
    known = json.loads(kept.read_text()) if kept.exists() else {}
    for path in paths:
        if str(path) not in known:
            read = default_reader(threads=1)(path)
            known[str(path)] = list(zip(read.txts or (), read.scores or (), strict=True))
            kept.write_text(json.dumps(known))
    return {path: known[str(path)] for path in paths}


if __name__ == "__main__":
    for file in sorted(Path(sys.argv[1]).iterdir()):
        default_reader()(file)
