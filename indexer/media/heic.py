"""A large HEIC at a fraction of its size, in half of libheif's time.

FFmpeg decodes each tile, which is shrunk at once, so the full picture is never held or converted.
A file that is unusual, or has a tile that FFmpeg rejects, is left to libheif.
"""

import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from PIL import Image

from indexer.media.heif_container import Box, TileGrid, UnusualHeifError, read_tile_grid

if TYPE_CHECKING:
    from av import VideoFrame

_DIVISORS = (16, 8, 4, 2)
# The filters smooth the edges of blocks, which shrinking by this much does as well.
_UNFILTERED_FROM = 4
# Red's and blue's shares of the brightness, by H.273's number for a matrix. 2 is "not stated".
_BT_601 = (0.299, 0.114)
_LUMA_SHARES = {1: (0.2126, 0.0722), 2: _BT_601, 5: _BT_601, 6: _BT_601, 9: (0.2627, 0.0593)}
_FULL_RANGE = 2  # FFmpeg's number for it.


def reduced_heic(image: Image.Image, file: BinaryIO, least_side: int) -> Image.Image | None:
    """What loading this opened HEIC would give, but smaller: both sides keep `least_side` pixels.
    None if it must be loaded after all. Raises UndecodableError if part of it is missing."""
    try:
        grid = read_tile_grid(file)
    except UnusualHeifError:
        return None
    divisor = next((each for each in _DIVISORS if min(image.size) // each >= least_side), None)
    # Some cameras embed a smaller copy that is large enough, which `draft` selects.
    if divisor is None or image.mode != "RGB" or image.draft(None, (least_side, least_side)):
        return None
    import av  # FFmpeg is slow to load.

    try:
        small, size = _joined_tiles(grid, divisor), grid.size
        for transform in grid.transforms:
            small, size = _transformed(small, size, transform)
    except (ValueError, ArithmeticError, struct.error, av.FFmpegError):
        return None
    return small if size == image.size else None


def _joined_tiles(grid: TileGrid, divisor: int) -> Image.Image:
    from av.video.reformatter import VideoReformatter

    (width, height), reformatter = grid.tile_size, VideoReformatter()
    if len(grid.tiles) > 1 and (width % divisor or height % divisor):
        raise UnusualHeifError("its tiles would not meet at whole pixels")
    width, height = round(width / divisor), round(height / divisor)
    size = round(grid.size[0] / divisor), round(grid.size[1] / divisor)
    planes, colours = [Image.new("L", size) for _ in range(3)], set()
    for number, frame in enumerate(_decoded_tiles(grid, filtered=divisor < _UNFILTERED_FROM)):
        colours.add((frame.colorspace, frame.color_range == _FULL_RANGE))
        layout = "yuvj444p" if frame.format.name.startswith("yuvj") else "yuv444p"
        small = reformatter.reformat(frame, width, height, layout, interpolation="AREA", threads=1)
        row, column = divmod(number, grid.columns)
        for plane, part in zip(planes, small.planes, strict=True):
            tile = Image.frombytes("L", (width, height), bytes(part), "raw", "L", part.line_size)
            plane.paste(tile, (column * width, row * height))
    (in_the_tiles,) = colours
    return Image.merge("RGB", planes).convert(
        "RGB", _to_rgb(*grid.matrix_and_range or in_the_tiles)
    )


def _decoded_tiles(grid: TileGrid, filtered: bool) -> Iterator["VideoFrame"]:
    import av

    decoder = None
    for tile in grid.tiles:
        if decoder is None or decoder.extradata != tile.configuration:
            decoder = av.CodecContext.create("hevc", "r")
            decoder.extradata = tile.configuration
            decoder.thread_count = 1  # Files are decoded side by side.
            decoder.options = {
                "err_detect": "explode",
                "max_pixels": str((grid.tile_size[0] + 128) * (grid.tile_size[1] + 128)),
                "skip_loop_filter": "default" if filtered else "all",
            }
        (frame,) = decoder.decode(av.Packet(tile.data)) + decoder.decode(None)
        decoder.flush_buffers()
        if (
            frame.is_corrupt
            or (frame.width, frame.height) != grid.tile_size
            or not frame.format.name.startswith("yuv")
        ):
            raise UnusualHeifError("a tile is not what the file says")
        yield frame


def _to_rgb(matrix: int, full_range: bool) -> tuple[float, ...]:
    """For each of red, green and blue: the weights of Y, Cb and Cr, and an offset."""
    if matrix not in _LUMA_SHARES:
        raise UnusualHeifError("its colour matrix is a rare one")
    red, blue = _LUMA_SHARES[matrix]
    green = 1 - red - blue
    black, luma, chroma = (0, 1.0, 1.0) if full_range else (16, 255 / 219, 255 / 224)
    from_cb, from_cr = 2 * (1 - blue) * chroma, 2 * (1 - red) * chroma
    rows = (0, from_cr), (-from_cb * blue / green, -from_cr * red / green), (from_cb, 0)
    return tuple(x for cb, cr in rows for x in (luma, cb, cr, -black * luma - 128 * (cb + cr)))


def _transformed(
    small: Image.Image, size: tuple[int, int], transform: Box
) -> tuple[Image.Image, tuple[int, int]]:
    """The small picture and the full one's size, after a turn, a mirroring or a crop."""
    kind, content = transform
    if kind == b"irot":
        turns = int.from_bytes(content) & 3
        return small.rotate(90 * turns, expand=True), (size[1], size[0]) if turns % 2 else size
    if kind == b"imir":
        flips = Image.Transpose.FLIP_TOP_BOTTOM, Image.Transpose.FLIP_LEFT_RIGHT
        return small.transpose(flips[int.from_bytes(content) & 1]), size
    # Four fractions: the crop's size, and how far its centre is from the picture's.
    terms = struct.unpack(">4IiIiI", content)
    width, height, right, down = (a / b for a, b in zip(terms[::2], terms[1::2], strict=True))
    left, top = (size[0] - width) / 2 + right, (size[1] - height) / 2 + down
    if min(left, top, size[0] - left - width, size[1] - top - height) <= -1:
        raise UnusualHeifError("its crop reaches outside the picture")
    across, along = small.width / size[0], small.height / size[1]
    box = left * across, top * along, (left + width) * across, (top + height) * along
    return small.crop(box), (round(width), round(height))
