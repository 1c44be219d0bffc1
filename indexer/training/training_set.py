"""The pictures of a training set: files on disk, or arrays out of a data set."""

import hashlib
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
from PIL import Image

from indexer.catalog.database import chunks
from indexer.catalog.vectors import store_vectors, vector_of
from indexer.encoders.protocol import Encoder, Pixels, Vectors
from indexer.errors import LikenessError, UndecodableError
from indexer.jobs.progress import ProgressCallback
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
        if all(not isinstance(it, tuple) and it.shape == pixels.shape[1:3] for it in self._sources):
            pixels[:] = np.array(self._sources)[..., np.newaxis]
            return pixels
        workers = self._library.workers
        with closing(Decoders(workers)) as decoders, ThreadPoolExecutor(2 * workers) as threads:
            for batch in chunks(range(len(self)), _BATCH):
                pixels[batch] = list(threads.map(lambda it: self._fitted(it, fit, decoders), batch))
                on_progress(batch[-1] + 1, len(self))
        return pixels

    def vectors(self, encoder: Encoder, on_progress: ProgressCallback) -> Vectors:
        """Kept in the library's catalog, so that no run or scan embeds a photo twice."""
        catalog, workers = self._library.catalog, self._library.workers
        ids = self.ids
        with catalog.read() as db:
            new = [n for n, it in enumerate(ids) if vector_of(db, encoder.space, it) is None]
        log.info("%d pictures are embedded already, and %d are not.", len(ids) - len(new), len(new))
        with closing(Decoders(workers)) as decoders, ThreadPoolExecutor(2 * workers) as threads:

            def embed(number: int) -> tuple[str, Vectors]:
                pixels = self._fitted(number, encoder.fit, decoders)
                return ids[number], encoder.embed_pictures([pixels])[0]

            for done, batch in enumerate(chunks(new, _BATCH)):
                embedded = dict(threads.map(embed, batch))
                with catalog.write() as db:
                    store_vectors(db, encoder.space, embedded)
                on_progress(done * _BATCH + len(batch), len(new))
        with catalog.read() as db:
            return np.array([vector_of(db, encoder.space, it) for it in ids])

    def _fitted(self, number: int, fit: Fit, decoders: Decoders) -> Pixels:
        source = self._sources[number]
        if not isinstance(source, tuple):
            image = Image.fromarray(source)
            return fit.apply(Picture(image, image.size, 1, None, "", Image.Exif(), {}, (), ()))
        try:
            return decoders.run(prepare, source[1], fit).pixels
        except (OSError, UndecodableError) as error:
            raise LikenessError(
                f"Cannot train on {printable(source[1])}: {error}. Leave it out and run again."
            ) from None


def _id_of(source: tuple[str, str] | Pixels) -> str:
    return source[0] if isinstance(source, tuple) else hashlib.sha256(source.tobytes()).hexdigest()
