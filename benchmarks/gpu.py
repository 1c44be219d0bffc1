"""Indexing with a GPU beside plain transformers in float32 on it. `cpu` tries the script out."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.photo_files import distinct_files
from benchmarks.places import LIKENESS
from benchmarks.timing import seconds
from indexer.encoders.sources import DEFAULT

_BATCH = 64


def plain(device: str, folder: Path) -> None:
    import torch
    from PIL import Image
    from transformers import AutoImageProcessor, AutoModel

    model = AutoModel.from_pretrained(DEFAULT.files(), dtype=torch.float32).to(device)
    processor, files = AutoImageProcessor.from_pretrained(DEFAULT.files()), sorted(folder.iterdir())

    def pixels(file: Path) -> torch.Tensor:
        return processor(images=Image.open(file).convert("RGB"), return_tensors="pt").pixel_values

    with ThreadPoolExecutor() as threads, torch.inference_mode():
        decoded = threads.map(pixels, files)
        for start in range(0, len(files), _BATCH):
            batch = torch.cat([next(decoded) for _ in files[start : start + _BATCH]])
            model.get_image_features(pixel_values=batch.to(device)).pooler_output.cpu()


def main(device: str = "cuda") -> None:
    for kind in ("web", "camera"):
        folder = distinct_files(kind, 4000 if device == "cuda" else 4)
        with tempfile.TemporaryDirectory() as scratch:
            ours = seconds(LIKENESS, "index", folder, "--library", scratch)
        theirs = seconds(sys.executable, "-m", "benchmarks.gpu", device, folder)
        print(f"{kind}: ours {ours:.1f} s, transformers {theirs:.1f} s, {theirs / ours:.1f}x")


if __name__ == "__main__":
    plain(sys.argv[1], Path(sys.argv[2])) if sys.argv[2:] else main(*sys.argv[1:])
