"""Reads a model's tensors from its files, one at a time and without torch."""

import json
import math
import pickle
import struct
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.errors import LikenessError

SAFETENSORS = "model*.safetensors"
PICKLED = "pytorch_model.bin"

# numpy has no bfloat16, which is the upper half of a float32.
_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I64": "<i8", "I32": "<i4"}
_STORAGES = {"Double": "F64", "Float": "F32", "Half": "F16", "BFloat16": "BF16", "Long": "I64"}
_CHUNK_BYTES = 16 * 2**20


class UnsupportedModelError(LikenessError):
    """A model that transformers may run, though our own readers and graphs cannot."""


@dataclass(frozen=True)
class StoredTensor:
    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]
    transposed: bool = False
    """Whether it is a matrix that is stored column by column."""

    def read(self) -> NDArray[np.float32]:
        values = self._values(0, math.prod(self.shape))
        return values.reshape(self.shape, order="F" if self.transposed else "C")

    def chunks(self) -> Iterator[NDArray[np.float32]]:
        """Its values in order. A token table is too large to hold at once."""
        if self.transposed:
            yield self.read().ravel()
            return
        count, step = math.prod(self.shape), _CHUNK_BYTES // 4
        for start in range(0, count, step):
            yield self._values(start, min(step, count - start))

    def _values(self, start: int, count: int) -> NDArray[np.float32]:
        if self.dtype not in _DTYPES:
            raise UnsupportedModelError(f"its weights are stored as {self.dtype}")
        dtype = np.dtype(_DTYPES[self.dtype])
        values = np.fromfile(self.file, dtype, count, offset=self.offset + start * dtype.itemsize)
        if len(values) != count:
            raise LikenessError(f"{self.file} is cut short. Get the model again.")
        if self.dtype == "BF16":
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False)


class Weights(Mapping[str, NDArray[np.float32]]):
    """Tensors by the names in the files. Each is read when it is asked for, and is not kept."""

    def __init__(self, stored: Mapping[str, StoredTensor]) -> None:
        self.stored = stored

    @classmethod
    def of_model(cls, directory: Path) -> "Weights":
        shards = sorted(directory.glob("model-*-of-*.safetensors"))
        whole = [directory / "model.safetensors", directory / PICKLED]
        stored: dict[str, StoredTensor] = {}
        for file in shards or [file for file in whole if file.exists()][:1]:
            try:
                stored |= _pickled(file) if file.name == PICKLED else _safetensors(file)
            except (OSError, ValueError, KeyError, struct.error, pickle.PickleError) as error:
                raise LikenessError(f"{file} is damaged ({error}). Get the model again.") from None
        # Older files hold this range of whole numbers beside the learned weights.
        return cls({name: stored[name] for name in stored if not name.endswith("position_ids")})

    def under(self, prefix: str) -> "Weights":
        """Those whose names start with the prefix, named without it."""
        names = [name for name in self.stored if name.startswith(prefix)]
        return Weights({name.removeprefix(prefix): self.stored[name] for name in names})

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.stored[name].read()

    def __contains__(self, name: object) -> bool:
        return name in self.stored

    def __iter__(self) -> Iterator[str]:
        return iter(self.stored)

    def __len__(self) -> int:
        return len(self.stored)


def _safetensors(file: Path) -> dict[str, StoredTensor]:
    """The library's own reader maps the whole file, and cannot give bfloat16 to numpy."""
    with file.open("rb") as stream:
        (length,) = struct.unpack("<Q", stream.read(8))
        header = json.loads(stream.read(min(length, file.stat().st_size)))
    header.pop("__metadata__", None)
    return {
        name: StoredTensor(
            file, 8 + length + entry["data_offsets"][0], entry["dtype"], tuple(entry["shape"])
        )
        for name, entry in header.items()
    }


def _pickled(file: Path) -> dict[str, StoredTensor]:
    """What `torch.save` writes, which is all that OpenAI's CLIP models are published as."""
    if not zipfile.is_zipfile(file):
        raise UnsupportedModelError("its weights are in the file format of torch 1.5 or earlier")
    with zipfile.ZipFile(file) as archive:
        return dict(_StateDictReader(file, archive).load())


class _StateDictReader(pickle.Unpickler):
    """Knows only the names that a dictionary of tensors needs, so a file can run no code."""

    def __init__(self, file: Path, archive: zipfile.ZipFile) -> None:
        self._file, self._archive = file, archive
        self._root = archive.namelist()[0].partition("/")[0]
        super().__init__(archive.open(f"{self._root}/data.pkl"))

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return super().find_class(module, name)
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return _view_of
        if module == "torch" and name.removesuffix("Storage") in _STORAGES:
            return _STORAGES[name.removesuffix("Storage")]
        raise pickle.UnpicklingError(f"it holds a {module}.{name}, which is not a tensor")

    def persistent_load(self, storage: tuple[str, str, str, str, int]) -> StoredTensor:
        _, dtype, key, _, count = storage
        member = self._archive.getinfo(f"{self._root}/data/{key}")
        if member.compress_type != zipfile.ZIP_STORED:
            raise UnsupportedModelError("its weights are compressed")
        # A member's bytes follow a header of 30 bytes, whose last four give two more lengths.
        lengths = np.fromfile(self._file, "<u2", 2, offset=member.header_offset + 26)
        offset = member.header_offset + 30 + int(lengths.sum())
        return StoredTensor(self._file, offset, dtype, (count,))


def _view_of(
    storage: StoredTensor, start: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: object
) -> StoredTensor:
    offset = storage.offset + start * np.dtype(_DTYPES[storage.dtype]).itemsize
    by_rows = all(
        size == 1 or strides[axis] == math.prod(shape[axis + 1 :])
        for axis, size in enumerate(shape)
    )
    if not by_rows and tuple(strides) != (1, shape[0]):
        raise UnsupportedModelError("its weights are stored out of order")
    return replace(storage, offset=offset, shape=tuple(shape), transposed=not by_rows)
