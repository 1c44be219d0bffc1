"""Reads `s3://` and `https://` addresses through fsspec, within limits of time and size.

Only a manifest's rows come here. The server fetches no address that a request gives it.
"""

import os
import re
import threading
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote

from indexer.errors import LikenessError, missing_extra

CONCURRENT_REQUESTS = 16

_LARGEST_FILE = 256 * 2**20
_PATIENCE_SECONDS = 20.0
_SLOWEST_BYTES_A_SECOND = 32_000  # For each request, so 0.5 MB/s in all.
_SIZE_IF_UNKNOWN = 3_000_000
_GIVE_UP_AFTER = 2 * CONCURRENT_REQUESTS
_URL_SIGNS = "%/:=&?~#+!$,;'@()*[]"


class FetchError(LikenessError):
    """One address could not be read."""


@dataclass(frozen=True)
class ObjectInfo:
    version: str
    """Its ETag, or else its date and size. Empty if the store gives neither."""

    size: int | None


def without_secrets(text: str) -> str:
    """Addresses lose their passwords and their queries, which may hold a signature."""
    return re.sub(r"(?i)(https?://)(?:[^/\s]*@)?([^?\s]*)(?:\?\S*)?", r"\1\2", text)


class ObjectStores:
    """Safe to call from several threads."""

    def __init__(self, addresses: Collection[str]) -> None:
        if not (find_spec("s3fs") and find_spec("aiohttp")):
            raise missing_extra("s3", "A manifest with s3:// or https:// addresses")
        self._s3 = _s3_filesystem() if any(map(_is_s3, addresses)) else None
        self._http = None if all(map(_is_s3, addresses)) else _http_filesystem()
        self._unanswered = Counter[str]()
        self._closed = threading.Event()

    def info(self, address: str) -> ObjectInfo:
        with self._asking(address) as (filesystem, path):
            info = filesystem.info(path, timeout=_PATIENCE_SECONDS)
        if info["type"] != "file":
            raise FetchError("it is a folder, and each row must name one file")
        modified = info.get("Last-Modified")
        version = info.get("ETag") or (f"{modified} {info['size']}" if modified else "")
        return ObjectInfo(ascii(version) if version else "", info["size"])

    def download(self, address: str, info: ObjectInfo, target: Path) -> None:
        from fsspec.callbacks import Callback

        def check(_size: int | None, received: int, **_: object) -> None:
            if self._closed.is_set():
                raise FetchError("the download was stopped")
            if max(received, info.size or 0) > _LARGEST_FILE:
                raise FetchError(f"it is over the limit of {_LARGEST_FILE >> 20} MiB")

        check(None, 0)
        seconds = _PATIENCE_SECONDS + (info.size or _SIZE_IF_UNKNOWN) / _SLOWEST_BYTES_A_SECOND
        with self._asking(address) as (filesystem, path):
            callback = Callback(hooks={"check": check})
            filesystem.get_file(path, str(target), callback=callback, timeout=seconds)

    def stop(self) -> None:
        """Ends downloads at their next block."""
        self._closed.set()

    @contextmanager
    def _asking(self, address: str) -> Iterator[tuple[Any, str]]:
        """A store that has stopped answering is asked no more, so that the run still ends soon."""
        store = "/".join(address.split("/")[:3])
        if self._unanswered[store] >= _GIVE_UP_AFTER:
            raise FetchError("not tried, since its store had stopped answering")
        try:
            yield (self._s3, address) if _is_s3(address) else (self._http, _encoded(address))
        except FetchError:
            raise
        except Exception as error:  # fsspec passes on whatever its clients raise.
            answer = _answer_in(error)
            self._unanswered[store] = 0 if answer else self._unanswered[store] + 1
            raise FetchError(answer or _why_unanswered(error)) from None
        self._unanswered[store] = 0


def _is_s3(address: str) -> bool:
    return address.startswith("s3://")


def _encoded(url: str) -> str:
    """What is encoded already stays as it is, or a signature would no longer hold."""
    *start, rest = url.split("/", 3)
    return "/".join([*start, quote(rest, _URL_SIGNS)])


def _answer_in(error: BaseException) -> str | None:
    """What the store said, if it said anything."""
    if status := getattr(error.__cause__ or error, "status", None):
        return f"the store answered HTTP {status}"
    if isinstance(error, PermissionError):
        return "the store refused it. Check the credentials, such as AWS_ACCESS_KEY_ID"
    if isinstance(error, FileNotFoundError) and error.__cause__ is None:
        return "the store has no such file"
    if response := getattr(error.__cause__, "response", None):
        return f"the store answered {response['Error'].get('Code')}"
    return None


def _why_unanswered(error: BaseException) -> str:
    cause = error.__cause__ or error
    if isinstance(error, TimeoutError) or isinstance(cause, TimeoutError):
        return "the store was too slow"
    return without_secrets(f"cannot be fetched: {str(cause) or type(cause).__name__}")


def _http_filesystem() -> Any:
    from aiohttp import ClientTimeout
    from fsspec.implementations.http import HTTPFileSystem

    timeout = ClientTimeout(sock_connect=_PATIENCE_SECONDS, sock_read=_PATIENCE_SECONDS)
    options = {"timeout": timeout, "trust_env": True}
    return HTTPFileSystem(encoded=True, client_kwargs=options, skip_instance_cache=True)


def _s3_filesystem() -> Any:
    """With the user's AWS or fsspec configuration, and unsigned if that has no credentials."""
    # Otherwise a client with no credentials asks a cloud's metadata address for some.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    from botocore.exceptions import BotoCoreError
    from botocore.session import Session
    from fsspec.config import conf
    from s3fs import S3FileSystem

    configured = conf.get("s3", {})
    limits = {
        "connect_timeout": _PATIENCE_SECONDS,
        "read_timeout": _PATIENCE_SECONDS,
        "max_pool_connections": CONCURRENT_REQUESTS,
        "retries": {"total_max_attempts": 2},
    }
    options: dict[str, Any] = {"config_kwargs": limits | configured.get("config_kwargs", {})}
    try:
        if not configured.keys() & {"anon", "key", "profile"}:
            options["anon"] = Session().get_credentials() is None
        filesystem = S3FileSystem(max_concurrency=1, skip_instance_cache=True, **options)
        filesystem.retries = 2
        filesystem.connect()  # Once, before threads can race to do it.
    except (BotoCoreError, ValueError) as error:
        raise LikenessError(f"The AWS configuration cannot be used: {error}") from None
    return filesystem
