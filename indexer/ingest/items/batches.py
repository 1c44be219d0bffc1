"""A batch of items: kept on disk when it arrives, and put one by one by a job."""

import io
import json
import secrets
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any, BinaryIO

from indexer.errors import UndecodableError
from indexer.ingest.backend import LocalBackend
from indexer.ingest.items.writes import put_item
from indexer.ingest.watched_folders import check_remote_allowed
from indexer.jobs.progress import Failure, JobProgress
from indexer.library import Library
from indexer.media.formats import extension_of, is_photo_name
from indexer.system.fingerprints import photo_id_of

_METADATA = "metadata.json"


@dataclass(frozen=True)
class Offer:
    key: str
    metadata: dict[str, Any]
    name: str
    stream: BinaryIO


def keep_batch(library: Library, offers: Sequence[Offer], keep_original: bool) -> dict[str, Any]:
    """Returns the request for its job, once the batch would outlast a power failure."""
    pictures, batch = library.pictures, secrets.token_hex(8)
    items = []
    try:
        for number, offer in enumerate(offers):
            name = f"{number}{extension_of(offer.name) if is_photo_name(offer.name) else ''}"
            offer.stream.seek(0)
            with pictures.drafted(offer.stream) as draft:
                items.append({"key": offer.key, "id": photo_id_of(str(draft)), "file": name})
                pictures.place(draft, pictures.incoming / batch / name)
        described = json.dumps([offer.metadata for offer in offers]).encode()
        with pictures.drafted(io.BytesIO(described)) as draft:
            pictures.place(draft, pictures.incoming / batch / _METADATA)
    except BaseException:
        drop_batch(library, {"batch": batch})
        raise
    return {"batch": batch, "items": items, "keep_original": keep_original}


def put_batch(library: Library, request: dict[str, Any], progress: JobProgress) -> None:
    """In order, so that the turn's count says which items are done."""
    directory, items = library.pictures.incoming / request["batch"], request["items"]
    progress.expect(len(items))
    metadata = json.loads((directory / _METADATA).read_bytes())
    source = library.source()
    check_remote_allowed(library, [str(directory)], source)

    def put(item: dict[str, str], about: dict[str, Any]) -> Failure | None:
        file = str(directory / item["file"])
        try:
            put_item(library, backend, item["key"], file, about, request["keep_original"])
        except UndecodableError as error:
            return Failure(item["key"], str(error))
        return None

    with closing(
        LocalBackend.load(source, library.model_cache, library.workers, len(items))
    ) as backend:
        library.use_if_none(source, backend.space)
        threads = ThreadPoolExecutor(backend.width)
        try:
            for failure in threads.map(put, items, metadata):
                progress.failed += filter(None, [failure])
                progress.advance()
        finally:
            threads.shutdown(cancel_futures=True)


def drop_batch(library: Library, request: dict[str, Any]) -> None:
    """Once its job has ended. If it is another kind of job, there is nothing to drop."""
    if batch := request.get("batch"):
        shutil.rmtree(library.pictures.incoming / batch, ignore_errors=True)
