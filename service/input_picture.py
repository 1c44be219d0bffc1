"""A picture that comes with a question. It is decoded as a file of the library would be."""

import base64
import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from indexer.encoders.protocol import Encoder
from indexer.errors import LikenessError, UndecodableError
from indexer.library import Library
from indexer.media.formats import extension_of, is_photo_name
from indexer.media.preparation import Prepared, prepare_in
from indexer.system.paths import printable


@dataclass(frozen=True)
class InputPicture:
    path: str
    name: str
    """What the user calls it."""

    @classmethod
    def at(cls, file: Path) -> Self:
        if not file.expanduser().is_file():
            raise LikenessError(f"There is no file {printable(str(file))}. Name a picture's file.")
        return cls(str(file.expanduser().resolve()), printable(str(file)))

    @classmethod
    @contextmanager
    def uploaded(cls, stream: BinaryIO, name: str | None) -> Iterator[Self]:
        """Kept in a private temporary directory for as long as the question takes."""
        with tempfile.TemporaryDirectory(prefix="likeness-") as directory:
            suffix = extension_of(name) if name and is_photo_name(name) else ""
            path = Path(directory, f"upload{suffix}")
            with path.open("wb") as file:
                shutil.copyfileobj(stream, file)
            yield cls(str(path), name or "the upload")

    @classmethod
    def from_data_url(cls, url: str, name: str) -> AbstractContextManager[Self]:
        try:
            content = base64.b64decode(url.split(";base64,", 1)[1])
        except (IndexError, ValueError):
            raise LikenessError(f"{name} should read data:image/...;base64,DATA.") from None
        return cls.uploaded(io.BytesIO(content), name)

    def prepared(self, library: Library, encoder: Encoder) -> Prepared:
        encoder.load_ahead(texts=False, pictures=True)
        with explaining_undecodable(self.name):
            try:
                return prepare_in(library.decoders, self.path, encoder.fit)
            except OSError as error:
                raise LikenessError(f"Cannot read {self.name}: {error.strerror}.") from None


@contextmanager
def explaining_undecodable(name: str) -> Iterator[None]:
    try:
        yield
    except UndecodableError as error:
        raise UndecodableError(
            f"Cannot use {name}: {error}. Send a picture such as a JPEG, PNG or HEIC."
        ) from None
