"""Videos: how often the right moment comes first, what they cost photos, and indexing speed.

    python -m benchmarks.videos [moments] [crowding] [speed] [--full]

The videos are joined from the `classes` photos and real clips, and kept for the next run.
"""

import csv
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from PIL import Image, ImageOps

from benchmarks.places import DATA, WORK
from tests.support.videos import write_video

RATE = 30
CLIPS = {
    "a doorknob": "ThreatExchange/doorknob-hd-no-bar.mp4",
    "a street with a bus and trees": "mapillary_tools/sample-5s.mp4",
    "plastic bottles of water": "sample-videos/bottle-detection.mp4",
}


class Shot(NamedTuple):
    video: Path
    start: float
    end: float
    query: str


def clip_frames(name: str, size: tuple[int, int]) -> Iterator[Any]:
    """Without end."""
    while True:
        with av.open(str(DATA / "videos" / name)) as container:
            for frame in container.decode(video=0):
                yield frame.reformat(*size, "yuv420p")


def photo_frames(file: Path, size: tuple[int, int], count: int, shaken: bool) -> Iterator[Any]:
    """Still, or as a hand-held camera sees it: swaying and drifting."""
    if not shaken:
        yield from [ImageOps.pad(Image.open(file).convert("RGB"), size)] * count
        return
    width, height = size
    large = ImageOps.fit(Image.open(file).convert("RGB"), (width * 9 // 8, height * 9 // 8))
    planes = av.VideoFrame.from_image(large).reformat(format="yuv444p").to_ndarray()
    for step in np.arange(count) / RATE:
        left = int(width / 16 * (1 + 0.7 * np.sin(0.6 * step) + 0.1 * np.sin(5 * step)))
        top = int(height / 16 * (1 + 0.5 * np.sin(0.9 * step) + 0.1 * np.sin(7 * step)))
        part = np.ascontiguousarray(planes[:, top : top + height, left : left + width])
        yield av.VideoFrame.from_ndarray(part, "yuv444p")


def join(name: str, seed: int, size: tuple[int, int], count: int, **encoding: Any) -> list[Shot]:
    """Four videos that share `count` shots of 2 to 20 s, each of another subject."""
    chance = random.Random(seed)
    kinds = [kind for kind in sorted((DATA / "classes").iterdir()) if kind.is_dir()]
    subjects = [*CLIPS, *chance.sample(kinds, len(kinds))][:count]
    chance.shuffle(subjects)
    shots = []
    for number in range(4):
        video, parts, start = WORK / "videos" / f"{name}-{seed}-{count}" / f"{number}.mp4", [], 0
        for subject in subjects[number::4]:
            length = round(RATE * 2 * 10 ** chance.random())  # Short shots are the hard ones.
            if isinstance(subject, Path):
                file = chance.choice(sorted(subject.iterdir()))
                parts.append(
                    photo_frames(file, size, length, size[0] > 1000 or chance.random() < 0.5)
                )
            else:
                parts.append(islice(clip_frames(CLIPS[subject], size), length))
            query = subject.name.replace("_", " ") if isinstance(subject, Path) else subject
            shots.append(Shot(video, start / RATE, (start + length) / RATE, query))
            start += length
        if not video.exists():
            draft = video.with_name(f".{video.name}")
            write_video(draft, (frame for part in parts for frame in part), rate=RATE, **encoding)
            draft.rename(video)
    return shots


@contextmanager
def library_of(*folders: Path) -> Iterator[Any]:
    from indexer.library import Library
    from service.settings import Settings
    from tests.support.running import index

    with tempfile.TemporaryDirectory() as home, Library(Path(home), Settings().cache) as library:
        if folders:
            index(library, *folders)
        yield library


def best_for(library: Any, query: str, **options: Any) -> Any:
    from service.search.requests import TextSearch
    from service.search.searches import search_by_text

    return search_by_text(library, TextSearch(q=query, k=1, **options)).results[0]


def is_right(shot: Shot, path: str, moment: float) -> bool:
    return Path(path).name == shot.video.name and shot.start - 0.02 <= moment < shot.end


def found_first(library: Any, shots: list[Shot]) -> int:
    results = (best_for(library, shot.query) for shot in shots)
    pairs = zip(shots, results, strict=True)
    return sum(is_right(shot, best.path, best.moment) for shot, best in pairs)


def moments(full: bool) -> None:
    from indexer.media.preparation import prepare

    right = sampled = total = frames = seconds = 0
    for seed in range(4 if full else 1):
        shots = join("sparse", seed, (480, 272), 35, key_every=10)
        with library_of(shots[0].video.parent) as library:
            right += found_first(library, shots)
        for video in {shot.video for shot in shots}:
            prepared = prepare(str(video))
            times = [frame.time for frame in prepared.frames]
            sampled += sum(any(is_right(shot, str(video), at) for at in times) for shot in shots)
            frames, seconds = frames + len(times), seconds + prepared.facts.duration
        total += len(shots)
    print(f"Right moment first: {right} of {total} ({right / total:.1%}); {sampled} shots sampled")
    print(f"{frames} frames for {seconds:.0f} s")


def crowding(full: bool) -> None:
    """Recall@1 of captions, before and after long videos of other everyday scenes are added."""
    from tests.support.running import index

    folder = WORK / "videos" / "everyday"
    scenes = sorted([*(DATA / "everyday").glob("*.jpg"), *(DATA / "objects" / "photos").iterdir()])
    for number in range(3):
        if not (video := folder / f"{number}.mp4").exists():
            stills = (
                Image.open(file).convert("RGB").resize((480, 360)) for file in scenes[number::3]
            )
            write_video(video, (still for still in stills for _ in range(2)), rate=1, key_every=2)
    with (DATA / "captioned" / "captions.en.csv").open(encoding="utf-8") as table:
        captions = dict(islice(csv.reader(table), 1, None))
    files = sorted(captions)[: 1000 if full else 300]
    with tempfile.TemporaryDirectory() as photos:
        for file in files:
            shutil.copy(next((DATA / "captioned").rglob(file)), photos)
        with library_of(Path(photos)) as library:
            for label in ("photos alone", f"with {len(scenes)} shots in 3 videos"):
                firsts = [Path(best_for(library, captions[file]).path).name for file in files]
                recall = np.mean(
                    [first == Path(file).name for first, file in zip(firsts, files, strict=True)]
                )
                videos = sum(first.endswith(".mp4") for first in firsts)
                print(f"Recall@1 of {len(files)} captions, {label}: {recall:.3f}; {videos} videos")
                index(library, folder)


def baseline_frames(folder: Path) -> tuple[list[tuple[str, float]], Any, float]:
    """A full decode on all cores, and one float32 embedding a second. With the seconds it took."""
    from benchmarks import baseline

    model, places, vectors = baseline.session("picture"), [], []
    start = time.perf_counter()
    for file in sorted(folder.glob("[!.]*")):
        pixels = []
        with av.open(str(file)) as container:
            container.streams.video[0].thread_type = "AUTO"
            for frame in container.decode(video=0):
                if frame.time >= len(pixels):
                    small = frame.reformat(224, 224, "rgb24", interpolation="AREA").to_ndarray()
                    pixels.append(small.transpose(2, 0, 1).astype(np.float32) / 127.5 - 1)
                    places.append((str(file), frame.time))
        for first in range(0, len(pixels), baseline.BATCH):
            vectors += [*baseline.embed(model, np.stack(pixels[first : first + baseline.BATCH]))]
    return places, np.array(vectors), time.perf_counter() - start


def speed(full: bool) -> None:
    """Neither side's time includes loading its model."""
    from indexer.compute.backend import open_backend
    from indexer.ingest.in_place import store_records
    from indexer.ingest.pipeline import IncomingFile, Pipeline
    from indexer.jobs.progress import JobProgress

    subprocess.run([sys.executable, "-m", "benchmarks.baseline"], check=True, capture_output=True)
    for name, key_every in (("phone", 1), ("edited", 10))[: 2 if full else 1]:
        encoding = {"key_every": key_every, "b": "16M", "bf": "0" if name == "phone" else "3"}
        shots = join(name, 0, (1920, 1080), 24 if full else 12, **encoding)
        folder = shots[0].video.parent
        with library_of() as library, closing(open_backend(library, None, 4)) as backend:
            pipeline = Pipeline(
                library, backend, lambda db, batch: store_records(library, db, batch)
            )
            files = [IncomingFile(str(file)) for file in folder.glob("[!.]*")]
            start = time.perf_counter()
            outcomes = list(pipeline.run(files, JobProgress()))
            ours = time.perf_counter() - start
            found = found_first(library, shots)
            queries = library.encoder().embed_texts([shot.query for shot in shots])
        places, vectors, theirs = baseline_frames(folder)
        firsts = [places[best] for best in (queries @ vectors.T).argmax(axis=1)]
        their_found = sum(is_right(shot, *first) for shot, first in zip(shots, firsts, strict=True))
        frames = sum(len(outcome.reading.prepared.frames) for outcome in outcomes)
        print(
            f"{len(places)} s of 1080p, key frames {key_every} s apart: {ours:.1f} s beside "
            f"{theirs:.1f} s ({theirs / ours:.1f}x), with {frames} frames. Right moment first: "
            f"{found} beside {their_found} of {len(shots)}"
        )


if __name__ == "__main__":
    named = [word for word in sys.argv[1:] if word != "--full"]
    for part in (moments, crowding, speed):
        if part.__name__ in named or not named:
            part("--full" in sys.argv)
