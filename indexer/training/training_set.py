"""The pictures of a training set: files on disk, or arrays out of a data set."""

import hashlib
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
from PIL import Image

from indexer.catalog.database import chunks
from indexer.catalog.vectors import store_vectors, vector_of, without_vector
from indexer.compute.backend import LocalBackend
from indexer.encoders.protocol import Encoder, Pixels, Vectors
from indexer.errors import LikenessError, UndecodableError
from indexer.ingest.vectors_only import embed_files
from indexer.jobs.progress import JobProgress, ProgressCallback
from indexer.library import Library
from indexer.media.decoder_pool import Decoders
from indexer.media.picture import Picture
from indexer.media.preparation import prepare
from indexer.media.preprocessing import Fit
from indexer.system.paths import printable

log = logging.getLogger(__name__)

_BATCH = 64


class Pictures:
    """Each is a photo's id with its path, or an array of grey levels."""

    def __init__(self, library: Library, sources: Sequence[tuple[str, str] | Pixels]) -> None:
        self._library = library
        self._sources = sources
        self.ids = [_id_of(source) for source in sources]

    def __len__(self) -> int:
        return len(self._sources)

    def pixels(self, numbers: Sequence[int], fit: Fit) -> list[Pixels]:
        return [self._fitted(number, fit, self._library.decoders) for number in numbers]

    def all_pixels(self, fit: Fit, on_progress: ProgressCallback) -> Pixels:
        """For a fit that gives one size."""
        pixels = np.empty((len(self), fit.side, fit.side, 3), np.uint8)
        if all(
            not isinstance(each, tuple) and each.shape == pixels.shape[1:3]
            for each in self._sources
        ):
            pixels[:] = np.array(self._sources)[..., np.newaxis]
            return pixels
        workers = self._library.workers
        with closing(Decoders(workers)) as decoders, ThreadPoolExecutor(2 * workers) as threads:
            for batch in chunks(range(len(self)), _BATCH):
                pixels[batch] = list(
                    threads.map(lambda number: self._fitted(number, fit, decoders), batch)
                )
                on_progress(batch[-1] + 1, len(self))
        return pixels

    def vectors(self, encoder: Encoder, on_progress: ProgressCallback) -> Vectors:
        """Kept in the library's catalog, so that no run or scan embeds a photo twice."""
        library, files = (
            self._library,
            dict(each for each in self._sources if isinstance(each, tuple)),
        )
        with library.catalog.read() as db:
            new = set(without_vector(db, encoder.space, self.ids))
        log.info(
            "%d pictures are embedded already, and %d are not.", len(self) - len(new), len(new)
        )
        progress = JobProgress(on_progress=on_progress)
        with closing(Decoders(library.workers)) as decoders:
            embed_files(library, LocalBackend(encoder, decoders, library.workers), files, progress)
        for failure in progress.failed:
            raise _unusable(failure.path, failure.reason)
        arrays = [number for number, own in enumerate(self.ids) if own in new and own not in files]
        progress.expect(len(arrays))
        for batch in chunks(arrays, _BATCH):
            embedded = encoder.embed_pictures(self.pixels(batch, encoder.fit))
            with library.catalog.write() as db:
                ids = [self.ids[number] for number in batch]
                store_vectors(db, encoder.space, dict(zip(ids, embedded, strict=True)))
            progress.advance(len(batch))
        with library.catalog.read() as db:
            return np.array([vector_of(db, encoder.space, photo_id) for photo_id in self.ids])

    def _fitted(self, number: int, fit: Fit, decoders: Decoders) -> Pixels:
        source = self._sources[number]
        if not isinstance(source, tuple):
            image = Image.fromarray(source)
            return fit.apply(Picture(image, image.size, 1, None, "", Image.Exif(), {}, (), ()))
        try:
            return decoders.run(prepare, source[1], fit).pixels
        except (OSError, UndecodableError) as error:
            raise _unusable(printable(source[1]), str(error)) from None


def _unusable(path: str, reason: str) -> LikenessError:
    return LikenessError(f"Cannot train on {path}: {reason}. Leave it out and run again.")


def _id_of(source: tuple[str, str] | Pixels) -> str:
    return source[0] if isinstance(source, tuple) else hashlib.sha256(source.tobytes()).hexdigest()
