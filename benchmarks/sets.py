"""The real photo sets as the product embeds them. Each is embedded once, and kept."""

import csv
import re
import zlib
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.places import DATA, WORK
from indexer.encoders.loading import load_encoder
from indexer.encoders.protocol import Vectors
from indexer.encoders.sources import DEFAULT, Source
from service.settings import Settings
from tests.support.running import answer


def work_of(encoder: Source) -> Path:
    """Where an encoder's libraries and vectors are kept."""
    directory = WORK if encoder == DEFAULT else WORK / Path(encoder.name).name
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def library_of(folder: Path, encoder: Source = DEFAULT) -> Path:
    library = work_of(encoder) / (folder.parent.name if folder.name == "photos" else folder.name)
    options = () if encoder == DEFAULT else ("--encoder", encoder.name, "--no-text")
    answer(library, "index", folder, *options)
    return library


def embedded_photos(folder: Path) -> tuple[Vectors, list[Path]]:
    export = WORK / f"export-{zlib.crc32(bytes(folder))}"
    if not export.exists():
        answer(library_of(folder), "export", export)
    with (export / "photos.csv").open(encoding="utf-8") as table:
        return np.load(export / "vectors.npy"), [Path(row["path"]) for row in csv.DictReader(table)]


def embedded_texts(texts: list[str], encoder: Source = DEFAULT) -> Vectors:
    kept = work_of(encoder) / f"texts-{zlib.crc32(repr(texts).encode())}.npy"
    if not kept.exists():
        with closing(load_encoder(encoder, Settings().cache)) as model:
            np.save(kept, model.embed_texts(texts))
    vectors: Vectors = np.load(kept)
    return vectors


def caption_rows(language: str) -> list[tuple[str, str]]:
    """A file's name and a caption. Of the five English ones for each photo, one, in turn."""
    with (DATA / f"captioned/captions.{language}.csv").open(encoding="utf-8") as table:
        rows = [(row["file"], row["caption"]) for row in csv.DictReader(table)]
    return [rows[5 * n + n % 5] for n in range(len(rows) // 5)] if language == "en" else rows


def captions() -> list[str]:
    """5,000 English sentences, all different."""
    with (DATA / "captioned/captions.en.csv").open(encoding="utf-8") as table:
        return list(dict.fromkeys(row["caption"] for row in csv.DictReader(table)))


def captioned_with(words: str, paths: list[Path], times: int) -> NDArray[np.bool_]:
    """Whether at least so many of each photo's English captions have this pattern as a word."""
    with (DATA / "captioned/captions.en.csv").open(encoding="utf-8") as table:
        pattern = re.compile(rf"\b({words})\b", re.IGNORECASE)
        said = Counter(
            row["file"] for row in csv.DictReader(table) if pattern.search(row["caption"])
        )
    return np.array([said[path.name] >= times for path in paths])
