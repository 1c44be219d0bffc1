"""The heavy steps of taking a file in: hash, decode and embed."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

import numpy as np

from indexer.catalog.database import chunks
from indexer.catalog.parts import Parts
from indexer.encoders.loading import load_encoder
from indexer.encoders.protocol import Encoder, Regions, Vectors
from indexer.encoders.sources import Source
from indexer.library import Library
from indexer.media.decoder_pool import Decoders
from indexer.media.preparation import Prepared, prepare_in
from indexer.media.video.frames import Frame, poster_of
from indexer.system.fingerprints import photo_id_of

Reuse = Callable[[str], Vectors | None]
"""Given a look id, the vector of a photo with that look, if there is one."""

_THREADS_A_WORKER = 2
_WORTH_A_GPU = 100  # Files. With fewer, the processor is done before torch has loaded.


@dataclass(frozen=True)
class Reading:
    prepared: Prepared
    vector: Vectors
    embedded: bool
    """Whether the model made the vector, and no other photo lent it."""
    regions: Regions | None = None
    moments: Parts | None = None
    """Of a video: the times and vectors of its sampled frames."""


class Backend(Protocol):
    """Here or on a cluster. Each call waits for its answer, and `width` threads keep it busy."""

    space: str
    width: int

    def identify(self, path: str) -> str: ...

    def prepare(self, path: str) -> Prepared: ...

    def read(self, path: str, reuse: Reuse, prepared: Prepared | None = None) -> Reading:
        """Decode the file, unless that has been done, and embed it."""
        ...

    def interrupt(self) -> None:
        """Threads that are waiting for it get an exception."""

    def close(self) -> None: ...


class LocalBackend:
    def __init__(self, encoder: Encoder, decoders: Decoders, workers: int = 1) -> None:
        self.space = encoder.space
        # While a GPU has one batch, the next two are being decoded.
        self.width = workers * _THREADS_A_WORKER + 3 * (encoder.batch - 1)
        self._encoder = encoder
        self._decoders = decoders
        self._workers = workers

    @classmethod
    def load(cls, source: Source, cache: Path, workers: int, files: int | None = None) -> Self:
        """For this many files, if that is known."""
        gpu = files is None or files >= _WORTH_A_GPU
        return cls(load_encoder(source, cache, workers, gpu), Decoders(workers), workers)

    def identify(self, path: str) -> str:
        return photo_id_of(path)

    def prepare(self, path: str) -> Prepared:
        return prepare_in(self._decoders, path, self._encoder.fit)

    def read(self, path: str, reuse: Reuse, prepared: Prepared | None = None) -> Reading:
        self._encoder.load_ahead(texts=False, pictures=True)  # While the first file is decoded.
        prepared = prepared or self.prepare(path)
        if prepared.frames:
            return self._read_frames(prepared)
        if (vector := reuse(prepared.look_id)) is not None:
            return Reading(prepared, vector, embedded=False)
        (embedding,) = self._encoder.embed_with_regions([prepared.pixels])
        return Reading(prepared, embedding.vector, embedded=True, regions=embedding.regions)

    def _read_frames(self, prepared: Prepared) -> Reading:
        """A video's own vector is that of the frame that is its thumbnail."""
        encoder, frames = self._encoder, prepared.frames

        def embed(some: Sequence[Frame]) -> Vectors:
            return encoder.embed_pictures([encoder.fit.apply(frame.picture()) for frame in some])

        with ThreadPoolExecutor(self._workers) as threads:
            vectors = np.concatenate(list(threads.map(embed, chunks(frames, encoder.batch))))
        moments = Parts(times=np.array([frame.time for frame in frames]), vectors=vectors)
        return Reading(prepared, vectors[frames.index(poster_of(frames))], True, moments=moments)

    def interrupt(self) -> None:
        self._decoders.close()

    def close(self) -> None:
        self._decoders.close()
        self._encoder.close()


def open_backend(
    library: Library, other: Source | None, files: int, local: bool = False
) -> Backend:
    """With the library's encoder or an `other`, for this many files. On the library's cluster if
    it has one, unless `local`."""
    backend: Backend
    source = other or library.source()
    if library.scheduler and not local:
        from indexer.compute.dask_backend import DaskBackend

        backend = DaskBackend(library.scheduler, source)
    else:
        backend = LocalBackend.load(source, library.model_cache, library.workers, files)
    try:
        if other is None:
            library.use_if_none(source, backend.space)
            library.check_space(source, backend.space)
    except BaseException:
        backend.close()
        raise
    if source.remote:
        from indexer.compute.remote_consent import ConsentingBackend

        return ConsentingBackend(backend, library, source)
    return backend
