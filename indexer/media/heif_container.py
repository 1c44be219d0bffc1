"""Where a HEIF file (ISO/IEC 23008-12) keeps its main picture's HEVC tiles, and how they fit."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from indexer.errors import UndecodableError

Box = tuple[bytes, bytes]
"""Its type and its content."""

_TRANSFORMS = (b"clap", b"irot", b"imir")
_UNDERSTOOD = (*_TRANSFORMS, b"hvcC", b"ispe", b"colr", b"pixi")
_MOST_HEADER_BYTES = 2**22
_CUT_SHORT = "the file is cut short: part of the picture is missing"
_UNWRITTEN = bytes(32)  # HEVC never has three zero bytes in a row.


class UnusualHeifError(ValueError):
    """The file is damaged, or is laid out in a way that cameras do not use."""


@dataclass(frozen=True)
class Tile:
    configuration: bytes
    """The decoder's: the content of an `hvcC` box."""

    data: bytes


@dataclass(frozen=True)
class TileGrid:
    size: tuple[int, int]
    """Before the transforms. The last column and row of tiles may reach past it."""

    tile_size: tuple[int, int]
    columns: int
    tiles: list[Tile]
    transforms: list[Box]
    """Crops, turns and mirrorings, in the order in which they apply."""

    matrix_and_range: tuple[int, bool] | None
    """H.273's number for the colour matrix, and whether the range is full, if the file says."""


def read_tile_grid(file: BinaryIO) -> TileGrid:
    """A picture that is not tiled is a grid of one.

    Raises UnusualHeifError, or UndecodableError if tiles are missing: libheif leaves those black.
    """
    try:
        return _grid_of(_Items(file))
    except (LookupError, struct.error):
        raise UnusualHeifError("a box is missing or cut short") from None


def _grid_of(items: "_Items") -> TileGrid:
    main = items.primary
    if items.types[main] == b"grid":
        fields, members = _Fields(items.data(main)), items.sources[main]
        _, flags, rows, columns = fields.number(1), fields.number(1), *fields.take(2)
        width, height = (fields.number(4 if flags & 1 else 2) for _ in range(2))
        rows, columns = rows + 1, columns + 1
    else:
        members, rows, columns, (width, height) = [main], 1, 1, items.size(main)
    tile_width, tile_height = tile_size = items.size(members[0])
    if (
        len(members) != rows * columns
        or not (0 < width <= columns * tile_width and 0 < height <= rows * tile_height)
        or any(items.types[each] != b"hvc1" or items.size(each) != tile_size for each in members)
        or any(items.transforms(each) for each in members if each != main)
    ):
        raise UnusualHeifError("it is no plain grid of HEVC tiles")
    tiles = [Tile(dict(items.properties(each))[b"hvcC"], items.data(each)) for each in members]
    if any(map(_is_unwritten, tiles)):
        raise UndecodableError(_CUT_SHORT)
    colours = [
        (int.from_bytes(content[8:10]), content[10] >= 0x80)
        for item in (main, members[0])
        for kind, content in items.properties(item)
        if kind == b"colr" and content.startswith(b"nclx")
    ]
    return TileGrid(
        size=(width, height),
        tile_size=tile_size,
        columns=columns,
        tiles=tiles,
        transforms=items.transforms(main),
        matrix_and_range=colours[0] if colours else None,
    )


def _is_unwritten(tile: Tile) -> bool:
    """Some copiers make a file its full size first, so that one which stops leaves zeros."""
    width, place = (tile.configuration[21] & 3) + 1, 0  # Each unit of HEVC follows its length.
    while length := int.from_bytes(tile.data[place : place + width]):
        place += width + length
        if tile.data.endswith(_UNWRITTEN, 0, place):
            return True
    return place == 0


class _Fields:
    """Reads the fields of a box, one after another."""

    def __init__(self, content: bytes) -> None:
        self._content, self._place = content, 0

    def take(self, length: int) -> bytes:
        start, self._place = self._place, self._place + length
        if length < 0 or self._place > len(self._content):
            raise UnusualHeifError("a box is cut short")
        return self._content[start : self._place]

    def number(self, length: int) -> int:
        return int.from_bytes(self.take(length))

    def version_and_flags(self) -> tuple[int, int]:
        return self.number(1), self.number(3)

    def boxes(self) -> Iterator[Box]:
        """All the rest."""
        while self._place < len(self._content):
            length, kind = self.number(4), self.take(4)
            yield kind, self.take(length - 8)


class _Items:
    """The file's `meta` box. Each picture, tile, thumbnail and block of tags is an item in it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._unread = self._length = file.seek(0, 2)
        boxes = dict(_Fields(_meta_box(file)[4:]).boxes())
        self.primary = int.from_bytes(boxes[b"pitm"][4:])
        self.types = _item_types(_Fields(boxes[b"iinf"]))
        self.sources = _derivations(_Fields(boxes[b"iref"])) if b"iref" in boxes else {}
        self._locations = _locations(_Fields(boxes[b"iloc"]))
        self._properties = _properties(dict(_Fields(boxes[b"iprp"]).boxes()))
        self._inline = boxes.get(b"idat", b"")

    def properties(self, item: int) -> list[Box]:
        found = self._properties[item]
        if any(essential and box[0] not in _UNDERSTOOD for box, essential in found):
            raise UnusualHeifError("it needs a property that is not understood")
        return [box for box, _ in found]

    def transforms(self, item: int) -> list[Box]:
        return [box for box in self.properties(item) if box[0] in _TRANSFORMS]

    def size(self, item: int) -> tuple[int, int]:
        width, height = struct.unpack(">4xII", dict(self.properties(item))[b"ispe"])
        return width, height

    def data(self, item: int) -> bytes:
        method, extents = self._locations[item]
        return b"".join(self._extent(method, *extent) for extent in extents)

    def _extent(self, method: int, start: int, length: int) -> bytes:
        self._unread -= length  # So that tiles which all name the same bytes cannot fill memory.
        data = b""
        if method == 1:
            data = self._inline[start : start + length]
        elif method == 0 and start + length > self._length:
            raise UndecodableError(_CUT_SHORT)
        elif method == 0 and self._unread >= 0:
            self._file.seek(start)
            data = self._file.read(length)
        if not data or len(data) < length:
            raise UnusualHeifError("an item's data is missing")
        return data


def _meta_box(file: BinaryIO) -> bytes:
    place = 0
    while True:
        file.seek(place)
        length, kind = struct.unpack(">I4s", file.read(8))
        if kind == b"meta" and 8 < length < _MOST_HEADER_BYTES:
            return file.read(length - 8)
        length = int.from_bytes(file.read(8)) if length == 1 else length
        if not 8 <= length < 2**48:
            raise UnusualHeifError("it has no meta box")
        place += length


def _item_types(fields: _Fields) -> dict[int, bytes]:
    fields.take(4 if fields.version_and_flags()[0] else 2)
    types = {}
    for _, content in fields.boxes():
        entry = _Fields(content)
        item = entry.number(4 if entry.version_and_flags()[0] > 2 else 2)
        types[item] = entry.take(6)[2:]
    return types


def _derivations(fields: _Fields) -> dict[int, list[int]]:
    """For each item that is made of others, those others."""
    width = 4 if fields.version_and_flags()[0] else 2
    sources = {}
    for reference in (_Fields(content) for kind, content in fields.boxes() if kind == b"dimg"):
        item = reference.number(width)
        sources[item] = [reference.number(width) for _ in range(reference.number(2))]
    return sources


def _locations(fields: _Fields) -> dict[int, tuple[int, list[tuple[int, int]]]]:
    """For each item: 0 if it is in the file or 1 if in the `idat` box, and its stretches there."""
    version, _ = fields.version_and_flags()
    offset_width, length_width = divmod(fields.number(1), 16)
    base_width, index_width = divmod(fields.number(1), 16)
    id_width = 4 if version > 1 else 2
    if not length_width:
        raise UnusualHeifError("its items have no lengths")
    locations = {}
    for _ in range(fields.number(id_width)):
        item, method = fields.number(id_width), fields.number(2 if version else 0) & 15
        in_another_file, base = fields.number(2), fields.number(base_width)
        extents = []
        for _ in range(fields.number(2)):
            fields.take(index_width if version else 0)
            extents.append((base + fields.number(offset_width), fields.number(length_width)))
        if not in_another_file:
            locations[item] = method, extents
    return locations


def _properties(boxes: dict[bytes, bytes]) -> dict[int, list[tuple[Box, bool]]]:
    """Each item's, with whether a reader must understand it."""
    listed, fields = list(_Fields(boxes[b"ipco"]).boxes()), _Fields(boxes[b"ipma"])
    version, flags = fields.version_and_flags()
    width, essential = (2, 0x8000) if flags & 1 else (1, 0x80)
    properties = {}
    for _ in range(fields.number(4)):
        item = fields.number(4 if version else 2)
        marks = [divmod(fields.number(width), essential) for _ in range(fields.number(1))]
        properties[item] = [(listed[index - 1], bool(must)) for must, index in marks if index]
    return properties
