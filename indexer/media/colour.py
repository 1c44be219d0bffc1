"""Any of Pillow's modes and colour profiles to 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_JUDGED_SIDE = 256
_LOST_ON_WHITE = 215
_LOST_ON_BLACK = 80


def resizable(image: Image.Image) -> Image.Image:
    """The picture as 8-bit grey, RGB or CMYK, on a background if it has transparency."""
    if image.mode.startswith(("I", "F")):
        return _deep_grey(image)
    if image.has_transparency_data:
        grey = image.mode in ("L", "LA")
        image = image.convert("LA" if grey else "RGBA")
        flat = Image.new("L" if grey else "RGB", image.size, _background_for(image))
        flat.paste(image, mask=image)
        return flat
    if image.mode in ("L", "RGB", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    transform = _transform(profile, image.mode) if profile else None
    if transform is not None:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def _background_for(image: Image.Image) -> str:
    """White, unless the picture's outline would be lost on it."""
    opacities = image.getchannel("A")
    if opacities.getextrema()[0] == 255:
        return "white"
    small = np.asarray(image.reduce(max(1, max(image.size) // _JUDGED_SIDE)).convert("RGBA"))
    opacity, darkest = small[..., 3], small[..., :3].min(axis=-1)
    visible = opacity > opacity.max() // 2
    padded = np.pad(visible, 1, mode="edge")
    inside = padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    outline = visible & ~inside if (visible & ~inside).any() else visible
    light = darkest >= _LOST_ON_WHITE
    if not visible.any() or light[outline].mean() < 0.25 or light[visible].mean() < 0.15:
        return "white"
    if visible.mean() > 0.8 and light[visible].mean() < 0.98:
        return "white"  # A screenshot with round corners or a shadow shows well as it is.
    dark = small[..., :3].max(axis=-1) <= _LOST_ON_BLACK
    return "#808080" if dark[outline].mean() > 0.1 else "#202020"


def _deep_grey(image: Image.Image) -> Image.Image:
    """Pillow would clip to white. Scanners fill only some of the bits, so use those in use."""
    values = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(min=0)
    brightest = float(values.max())
    white = 1 if image.mode == "F" and brightest <= 1 else 2 ** max(8, int(brightest).bit_length())
    return Image.fromarray((values * (256 / white)).clip(max=255).astype(np.uint8))


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the profile changes nothing, is broken, or is for another kind of picture."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB IEC61966"):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, TypeError, ImageCms.PyCMSError):
        return None
