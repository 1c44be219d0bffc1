"""A library: one directory of ours over any number of the user's folders."""

import os
import shutil
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from cachetools import LRUCache
from sqlalchemy import Connection

from indexer.catalog.database import State, set_state, state_of
from indexer.catalog.entries import follow_space
from indexer.catalog.entry_upgrade import upgrade_entries
from indexer.catalog.files import files_of
from indexer.catalog.folders import all_folders
from indexer.catalog.photos import Photo, photos_by_id
from indexer.catalog.postgresql_link import open_catalog
from indexer.catalog.stored_encoder import stored_source
from indexer.catalog.vectors import count_lacking, last_key
from indexer.encoders.loading import load_encoder
from indexer.encoders.protocol import Encoder, Vectors
from indexer.encoders.sources import Source
from indexer.encoders.wrappers import CachedEncoder
from indexer.errors import LikenessError, NotFoundError, UndecodableError
from indexer.index import SEGMENT_KEYS
from indexer.media.decoder_pool import Decoders
from indexer.media.formats import VIDEO_FORMATS
from indexer.media.preparation import prepare_in
from indexer.media.previews import PREVIEW_SIDE, preview_of
from indexer.storage.frame_cache import FrameCache
from indexer.storage.library_directory import claim_directory
from indexer.storage.owned_files import OwnedFiles
from indexer.storage.photo_cache import JPEG_ENDING, SKETCH_ENDING, PhotoCache
from indexer.storage.relocation import follow_move
from indexer.system.fingerprints import file_matches
from indexer.system.paths import is_inside, printable
from indexer.system.resources import default_workers

if TYPE_CHECKING:
    from indexer.index.vector_index import Hit, Index

T = TypeVar("T")

_SPACES_IN_MEMORY = 3


class Library:
    """Loads the encoder, the index and the decoders only when something needs them."""

    def __init__(
        self,
        directory: Path,
        model_cache: Path,
        workers: int | None = None,
        database_url: str | None = None,
        scheduler: str | None = None,
        preloaded: Mapping[Source, Encoder] | None = None,
    ) -> None:
        """With `scheduler`, files are decoded and embedded on that Dask cluster. An encoder that
        is `preloaded` is used if it turns out to be the library's."""
        self.directory = claim_directory(directory.expanduser().resolve())
        self.model_cache = model_cache
        self.workers = workers or default_workers()
        self.scheduler = scheduler
        self.catalog = open_catalog(self.directory, database_url)
        self.thumbnails = PhotoCache(self.directory / "cache" / "thumbnails", JPEG_ENDING)
        self.sketches = PhotoCache(self.directory / "cache" / "sketches", SKETCH_ENDING)
        self.frames = FrameCache(self.directory / "cache" / "frames", b"")
        self.decoders = Decoders(min(2, self.workers))
        self._encoders: list[tuple[Source, Encoder]] = []
        self._preloaded = dict(preloaded or {})
        self._indexes: LRUCache[str, Index] = LRUCache(_SPACES_IN_MEMORY)
        self._index_directory = self.directory / "cache" / "index"
        self._loading, self._choosing = threading.Lock(), threading.Lock()
        self._sampling = threading.Lock()
        self.store = OwnedFiles(self.directory)
        try:
            follow_move(self.catalog, self.directory, self.store)
            upgrade_entries(self.catalog)
        except BaseException:
            self.catalog.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.decoders.close()
        for _source, encoder in self._encoders:
            encoder.close()
        self.catalog.close()

    def source(self) -> Source:
        """Of the library's encoder: the default one until another is chosen."""
        with self.catalog.read() as db:
            return self._source_in(state_of(db))

    def _source_in(self, state: State) -> Source:
        return stored_source(state.encoder, self.directory)

    def adopt(self, source: Source) -> Source:
        """With the library's own copy of a directory, which its user may change or delete."""
        return source.copied_to(self.directory / "encoders" / str(source.revision))

    def use(self, source: Source, space: str) -> bool:
        """Answer with an adopted encoder from now on, unless a photo lacks its vector. Checked in
        the same transaction, so that no item can come between."""
        inside = source.directory and os.path.relpath(source.directory, self.directory)
        with self.catalog.write() as db:
            if count_lacking(db, space):
                return False
            switched = state_of(db).space != space
            set_state(db, encoder=asdict(replace(source, directory=inside)), space=space)
            if switched:
                follow_space(db)
        return True

    def use_if_none(self, source: Source, space: str) -> None:
        with self.catalog.read() as db:
            chosen = state_of(db).space
        if chosen is None:
            self.use(source, space)

    def check_space(self, source: Source, space: str) -> None:
        """If the library's own encoder gave another space, every search would find nothing."""
        with self.catalog.read() as db:
            state = state_of(db)
        if state.encoder and state.space != space and source == self._source_in(state):
            raise LikenessError(
                f"The library's vectors are in the space {state.space}, but {source.name} now "
                f"gives {space}: its files have changed. Restore them, or embed the photos again: "
                f"likeness index --encoder {source.name}"
            )

    def check_remote_allowed(self, paths: Iterable[str], encoder: Source) -> None:
        """A hosted encoder gets only the folders that were named together with it."""
        if not encoder.remote:
            return
        with self.catalog.read() as db:
            allowed = [folder.path for folder in all_folders(db) if folder.remote_allowed]
        for given in paths:
            path = str(self.store.uploads) if self.store.owns(given) else given
            if not is_inside(path, allowed):
                shown = printable(path)
                raise LikenessError(
                    f"{encoder.name} would send the photos in {shown} to Google. To allow that, "
                    f"name both: likeness index {shown} --encoder {encoder.name}"
                )

    def encoder(self) -> Encoder:
        """The encoder for queries. It follows the library's choice, whichever process made it."""
        source = self.source()
        with self._loading:
            if (
                not self._encoders
                or self._encoders[-1][0] != source
                or not self._encoders[-1][1].is_intact()
            ):
                self._encoders.append((source, self._load(source)))
                if len(self._encoders) > 2:  # A query may still be using the one before.
                    self._encoders.pop(0)[1].close()
            return self._encoders[-1][1]

    def _load(self, source: Source) -> Encoder:
        encoder = self._preloaded.pop(source, None) or load_encoder(source, self.model_cache)
        try:
            self.check_space(source, encoder.space)
        except BaseException:
            encoder.close()
            raise
        return CachedEncoder(encoder)

    def release_idle(self, seconds: float) -> None:
        """Free what only pictures and bursts of queries need, if it has been unused for so long."""
        for _source, encoder in list(self._encoders):
            encoder.release_idle(seconds)
        self.decoders.release_idle(seconds)

    def index(self, space: str) -> "Index":
        """Each space has its own, so a second encoder can be searched while the first answers."""
        # Importing FAISS is slow, and scans need none of it.
        from indexer.index.vector_index import Index

        with self._choosing:
            if space not in self._indexes:
                self._indexes[space] = Index(space, self._index_directory)
            return self._indexes[space]

    def nearest(self, db: Connection, space: str, query: Vectors, k: int) -> "list[Hit]":
        """The best k photos for a vector of that space, as of this connection's snapshot."""
        return self.index(space).nearest(db, query, k)

    def expect_lookups(self, count: int, between_steps: Callable[[], None] = lambda: None) -> None:
        """Before `nearest` is asked about so many photos. In a large library it then need not scan
        all vectors for each. It may miss a few of the less near, and give as few as k / 2."""
        with self.catalog.read() as db:
            space, large = state_of(db).space, last_key(db) + 1 >= SEGMENT_KEYS
        if space and large:
            self.index(space).expect_lookups(self.catalog, count, between_steps)

    def load_index(self) -> None:
        """Ahead of the first search, which would do it otherwise."""
        with self.catalog.read() as db:
            if space := state_of(db).space:
                self.index(space).catch_up(db)

    def compress_next_segment(self) -> bool:
        """Compress one more segment of a large library, and say if there was one."""
        with self.catalog.read() as db:
            space, large = state_of(db).space, last_key(db) + 1 >= SEGMENT_KEYS
            return bool(space and large and self.index(space).compress_next_segment(db))

    def rebuild_index(self) -> None:
        shutil.rmtree(self._index_directory, ignore_errors=True)
        with self._choosing:
            self._indexes.clear()
        while self.compress_next_segment():
            pass

    def photo(self, photo_id: str) -> Photo:
        with self.catalog.read() as db:
            photo = photos_by_id(db, [photo_id]).get(photo_id)
        if photo is None:
            raise NotFoundError(
                f"The library has no photo with the id {photo_id[:80]!r}. Ids come from search "
                "results, and a photo's id changes when its file is edited."
            )
        return photo

    def original(self, photo_id: str) -> str:
        """A file that holds the photo right now."""
        photo = self.photo(photo_id)
        with self.catalog.read() as db:
            records = files_of(db, photo_id)
        for record in records:
            # An item's picture is named by its hash, and only Likeness writes there.
            own = self.store.is_item_picture(record.path) and not self.store.is_thumbnail(
                record.path
            )
            if (
                os.path.isfile(record.path)
                if own
                else file_matches(record.path, record.stamp, photo_id)
            ):
                return record.path
        if all(map(self.store.is_thumbnail, photo.paths)):
            raise NotFoundError("Only this photo's thumbnail was kept, as its item asked.")
        raise NotFoundError(
            f"{printable(photo.paths[0])} is offline, or has changed since the last scan. "
            "Connect its disk, or run `likeness index`."
        )

    def thumbnail(self, photo_id: str) -> bytes:
        """A photo's thumbnail, made again if the cache has lost it."""
        self.photo(photo_id)
        if (jpeg := self.thumbnails.get(photo_id)) is None:
            with suppress(FileNotFoundError):
                return self.store.thumbnail_path(photo_id).read_bytes()
            jpeg = self._decoded(photo_id, partial(prepare_in, self.decoders)).thumbnail
            self.thumbnails.put(photo_id, jpeg)
        return jpeg

    def frame(self, photo_id: str, moment: float) -> bytes:
        """A video's sampled frame that is nearest to a time; a still picture's thumbnail."""
        if self.photo(photo_id).facts.duration is None:
            return self.thumbnail(photo_id)
        if jpeg := self.frames.nearest(photo_id, moment):
            return jpeg
        with self._sampling:  # The cache has lost them, and a page asks for many at once.
            if self.frames.nearest(photo_id, moment) is None:
                with suppress(NotFoundError):
                    prepared = self._decoded(photo_id, partial(prepare_in, self.decoders))
                    self.frames.put_frames(photo_id, prepared.frames)
        return self.frames.nearest(photo_id, moment) or self.thumbnail(photo_id)

    def preview(self, photo_id: str, side: int = PREVIEW_SIDE) -> bytes:
        if self.photo(photo_id).facts.format in VIDEO_FORMATS:
            return self.thumbnail(photo_id)
        return self._decoded(photo_id, partial(self.decoders.run, partial(preview_of, side=side)))

    def _decoded(self, photo_id: str, function: Callable[[str], T]) -> T:
        path = self.original(photo_id)
        try:
            return function(path)
        except (OSError, UndecodableError) as error:
            raise NotFoundError(f"Cannot read {printable(path)}: {error}.") from None
