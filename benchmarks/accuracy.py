"""The tuned encoder against the float32 reference: cosines, and recall@1 on captioned photos.

Ours gets each file through the indexer's reduced decode. The reference gets a full decode.
"""

import argparse
import csv
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageCms, ImageOps

from benchmarks.places import DATA, WORK
from benchmarks.sets import work_of
from indexer.encoders.loading import load_encoder
from indexer.encoders.protocol import Pixels, Vectors
from indexer.encoders.sources import DEFAULT, resolve
from indexer.encoders.torch.isolated import REFERENCE, IsolatedEncoder
from indexer.media.preparation import prepare
from service.settings import Settings


def plain_pixels(file: Path, side: int) -> Pixels:
    image = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
    if profile := image.info.get("icc_profile"):
        (WORK / "profile.icc").write_bytes(profile)
        source = ImageCms.getOpenProfile(str(WORK / "profile.icc"))
        if source.profile.xcolor_space == "RGB ":
            ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), inPlace=True)
    return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR))


def batched(embed: Callable[[Any], Vectors], inputs: Sequence[Any]) -> Vectors:
    return np.concatenate(
        [embed(inputs[start : start + 16]) for start in range(0, len(inputs), 16)]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--encoder", type=resolve, default=DEFAULT)
    parser.add_argument(
        "--most", type=int, help="Compare only so many of each set, with no recall."
    )
    options = parser.parse_args()
    data, work = options.data, work_of(options.encoder)

    def some(inputs: list[Any]) -> list[Any]:
        return inputs[:: max(1, len(inputs) // (options.most or len(inputs)))][: options.most]

    reference = IsolatedEncoder(REFERENCE, options.encoder.files())
    tuned = load_encoder(options.encoder, Settings().cache)

    def compare(
        name: str, ours: Vectors, embed: Callable[[Any], Vectors], inputs: Sequence[Any]
    ) -> tuple[Vectors, Vectors]:
        kept = work / f"reference-{name}-{len(inputs)}.npy"  # The slow side never changes.
        if not kept.exists():
            np.save(kept, batched(embed, inputs))
        plain = np.load(kept)
        cosines = (ours * plain).sum(axis=1)
        print(f"{name}: {len(ours)}, cosine {cosines.mean():.4f}, worst {cosines.min():.4f}")
        return ours, plain

    def pictures(name: str, files: list[Path]) -> tuple[Vectors, Vectors]:
        files = some(files)
        ours = tuned.embed_pictures([prepare(str(file), tuned.fit).pixels for file in files])
        plain = [plain_pixels(file, tuned.fit.side) for file in files]
        return compare(name, ours, reference.embed_pictures, plain)

    pictures("camera", sorted(data.glob("camera/*/*")))
    pictures("everyday", sorted(data.glob("everyday/*")))
    pictures("classes", sorted(data.glob("classes/*/*"))[::5])
    files = sorted(data.glob("captioned/photos/*"))
    photos = pictures("captioned", files)
    names = np.array([file.name for file in files])
    for language in ("en", "de"):
        with (data / f"captioned/captions.{language}.csv").open(encoding="utf-8") as table:
            rows = some(list(csv.DictReader(table)))
        texts = [row["caption"] for row in rows]
        queries = compare(language, tuned.embed_texts(texts), reference.embed_texts, texts)
        if options.most:
            continue
        for side, text, photo in zip(("ours", "reference"), queries, photos, strict=True):
            found = names[(text @ photo.T).argmax(axis=1)] == [row["file"] for row in rows]
            print(f"  recall@1, {side}: {found.mean():.4f}")
    reference.close()


if __name__ == "__main__":
    main()
