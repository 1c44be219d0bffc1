"""The peers' settings, rebuilt with our model. This is not their code.

ONNX Runtime in float32 on all cores, batches of 8, Pillow at full size in a thread pool, and a flat
float32 FAISS scan. `python -m benchmarks.baseline FOLDER OUT` indexes a folder.
"""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from PIL import Image, ImageOps

from benchmarks.places import WORK

BATCH = 8


def export() -> None:
    """Write both towers as ONNX. Call it in a process that has not imported FAISS."""
    if (WORK / "text.onnx").exists():
        return
    import torch

    from indexer.encoders.sources import DEFAULT
    from indexer.encoders.torch.reference import ReferenceEncoder

    reference = ReferenceEncoder(DEFAULT.files())

    class Pooled(torch.nn.Module):
        def __init__(self, tower: torch.nn.Module) -> None:
            super().__init__()
            self.tower = tower

        def forward(self, x: torch.Tensor) -> Any:
            return self.tower(x).pooler_output

    WORK.mkdir(parents=True, exist_ok=True)
    reference.tokenizer.backend_tokenizer.save(str(WORK / "tokenizer.json"))
    for name, tower, example, shapes in (
        ("picture", reference.model.vision_model, torch.zeros(BATCH, 3, 224, 224), {0: "batch"}),
        ("text", reference.model.text_model, torch.zeros(1, 64, dtype=torch.long), {}),
    ):
        file = WORK / f"{name}.onnx"
        torch.onnx.export(Pooled(tower).eval(), (example,), file, dynamic_shapes={"x": shapes})


def session(name: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = os.cpu_count() or 1
    return onnxruntime.InferenceSession(WORK / f"{name}.onnx", options)


def embed(model: Any, values: Any) -> Any:
    vectors = model.run(None, {"x": values})[0]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def pixels(file: Path) -> Any:
    if file.suffix.lower() in (".crw", ".dng"):
        import rawpy

        image = Image.fromarray(rawpy.imread(str(file)).postprocess())
    else:
        image = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
    image = image.resize((224, 224), Image.Resampling.BILINEAR)
    return np.asarray(image, np.float32).transpose(2, 0, 1) / 127.5 - 1


def index(folder: Path, out: Path) -> None:
    import faiss
    import pillow_heif

    pillow_heif.register_heif_opener()
    model, flat, files = session("picture"), faiss.IndexFlatIP(768), sorted(folder.iterdir())
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        decoded = threads.map(pixels, files)
        for start in range(0, len(files), BATCH):
            flat.add(embed(model, np.stack([next(decoded) for _ in files[start : start + BATCH]])))
    faiss.write_index(flat, str(out))


class TextSearch:
    def __init__(self, vectors: Any) -> None:
        import faiss
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(WORK / "tokenizer.json"))
        self._tokenizer.enable_truncation(64)
        self._tokenizer.enable_padding(length=64)
        self._model = session("text")
        self._flat = faiss.IndexFlatIP(768)
        self._flat.add(vectors)

    def __call__(self, text: str, k: int = 20) -> Any:
        ids = np.array([self._tokenizer.encode(text.lower()).ids])
        return self._flat.search(embed(self._model, ids), k)[1][0]


if __name__ == "__main__":
    index(Path(sys.argv[1]), Path(sys.argv[2])) if sys.argv[1:] else export()
