"""Edits that make a copy, and changes that do not. Each takes a picture and a random source."""

import io

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

WORDS = "the a to of we meet at noon bring cake rain train late home love call soon 12 48 7".split()


def saved(picture, format="JPEG", **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def jpeg(picture):
    return saved(picture, quality=88)


def scaled(picture, scale):
    size = (round(picture.width * scale), round(picture.height * scale))
    return picture.resize(size, Image.Resampling.LANCZOS)


def sentence(random, words):
    return " ".join(random.choices(WORDS, k=words))


def resized(picture, random):
    return jpeg(scaled(picture, random.uniform(0.3, 0.8)))


def recompressed(picture, random):
    return saved(picture, quality=random.randint(15, 60))


def saved_again(picture, random):
    return saved(picture, quality=random.randint(75, 95))


def converted(picture, random):
    return saved(picture, random.choice(["PNG", "WEBP", "GIF", "AVIF"]))


def cropped(picture, random):
    area = random.uniform(0.5, 0.9)
    across = random.uniform(area, 1)
    width, height = round(picture.width * across), round(picture.height * area / across)
    x, y = random.randint(0, picture.width - width), random.randint(0, picture.height - height)
    return jpeg(picture.crop((x, y, x + width, y + height)))


def turned(picture, random):
    return jpeg(picture.rotate(random.choice([90, 180, 270]), expand=True))


def straightened(picture, random):
    angle, way = random.uniform(1, 8) * random.choice([-1, 1]), random.randrange(3)
    tilted = picture.rotate(angle, Image.Resampling.BICUBIC, expand=way == 0)
    border = (picture.width // 9, picture.height // 9)
    return jpeg(ImageOps.crop(tilted, border) if way == 1 else tilted)


def mirrored(picture, random):
    return jpeg(ImageOps.mirror(picture))


def recoloured(picture, random):
    def hue_shifted():
        hue, *others = picture.convert("HSV").split()
        return Image.merge("HSV", [hue.point(lambda level: (level + 16) % 256), *others]).convert(
            "RGB"
        )

    ways = [
        lambda: picture.convert("L"),
        lambda: ImageOps.colorize(picture.convert("L"), "#2b1700", "#fff0d0"),
        lambda: ImageEnhance.Brightness(picture).enhance(random.choice([0.6, 1.2, 1.5])),
        lambda: ImageEnhance.Contrast(picture).enhance(random.choice([0.6, 1.5])),
        lambda: ImageEnhance.Color(picture).enhance(random.choice([0.4, 1.8])),
        lambda: picture.point(lambda level: 255 * (level / 255) ** 0.6),
        hue_shifted,
    ]
    return jpeg(random.choice(ways)())


def blurred(picture, random):
    return jpeg(picture.filter(ImageFilter.GaussianBlur(random.uniform(1, 3.5))))


def screenshot(picture, random):
    size, dark = random.choice([(750, 1500), (1440, 900)]), random.random() < 0.5
    screen = Image.new("RGB", size, "#111" if dark else "#fafafa")
    draw, font = ImageDraw.Draw(screen), ImageFont.load_default(26)
    draw.rectangle((0, 0, size[0], 70), "#36c")
    draw.text((20, 20), sentence(random, 5), "white", font)
    shown = ImageOps.contain(picture, (size[0] - random.choice([0, 60]), int(size[1] * 0.68)))
    screen.paste(shown, ((size[0] - shown.width) // 2, 110))
    for y in range(130 + shown.height, size[1] - 40, 45):
        draw.text((20, y), sentence(random, 7), "#ddd" if dark else "#222", font)
    return saved(screen, "PNG", compress_level=1)


def written_on(picture, random):
    picture, height = picture.copy(), round(max(picture.size) * random.uniform(0.025, 0.07))
    x, y = (round(side * random.uniform(0.05, 0.6)) for side in picture.size)
    text, font = sentence(random, 2), ImageFont.load_default(height)
    ImageDraw.Draw(picture).text((x, y), text, "white", font, stroke_width=1, stroke_fill="black")
    return jpeg(picture)


def one_thing_moved(picture, random):
    """The next frame of a burst from a tripod: the busiest of a few patches has moved."""
    side = round(min(picture.size) * random.uniform(0.06, 0.15))
    corners = [[random.randint(0, length - 2 * side) for length in picture.size] for _ in range(6)]
    patches = [(picture.crop((x, y, x + side, y + side)), x, y) for x, y in corners]
    patch, x, y = max(patches, key=lambda found: np.asarray(found[0].convert("L")).std())
    picture = picture.copy()
    picture.paste(patch, (x + side // 3, y + side // 5))
    return jpeg(picture)


def darkened(picture, centre, radius=6):
    """With a disc made a tenth darker."""
    pixels = np.array(picture)
    disc = cv2.circle(np.zeros(pixels.shape[:2], np.uint8), centre, radius, 1, -1) > 0
    pixels[disc] = (pixels[disc] * 0.9).round()
    return Image.fromarray(pixels)


def _places(picture, random):
    return [tuple(random.randrange(20, side - 20) for side in picture.size) for _ in range(30)]


def spot_darkened(picture, random):
    lit = (place for place in _places(picture, random) if sum(picture.getpixel(place)) > 150)
    return saved(darkened(picture, next(lit, (20, 20))), quality=95)


def blemish_healed(picture, random):
    """Of a few discs, the one whose painting over changes it by the nearest to seven levels."""
    disc, patches = cv2.circle(np.zeros((40, 40), np.uint8), (20, 20), 6, 1, -1), []
    for x, y in _places(picture, random):
        before = np.array(picture.crop((x - 20, y - 20, x + 20, y + 20)))
        after = cv2.inpaint(before, disc, 3, cv2.INPAINT_TELEA)
        patches.append((abs(cv2.absdiff(before, after)[disc > 0].mean() - 7), x, y, after))
    _, x, y, healed = min(patches, key=lambda patch: patch[0])
    picture = picture.copy()
    picture.paste(Image.fromarray(healed), (x - 20, y - 20))
    return saved(picture, quality=95)


def watermarked(picture, random):
    picture, height = picture.copy(), round(picture.width * random.uniform(0.04, 0.09))
    place = (picture.width * random.uniform(0.05, 0.4), picture.height * random.uniform(0.1, 0.85))
    ink = (*[random.choice([128, 255])] * 3, random.randint(110, 255))
    layer = Image.new("RGBA", picture.size)
    ImageDraw.Draw(layer).text(place, "© my-shop.com", ink, ImageFont.load_default(height))
    picture.paste(layer, mask=layer)
    return jpeg(scaled(picture, random.choice([1, 0.7])))


def badged(picture, random):
    picture, side = picture.copy(), round(min(picture.size) * random.uniform(0.12, 0.3))
    x, y = (random.choice([5, length - side - 5]) for length in picture.size)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(side // 3)
    shape = random.choice([draw.ellipse, draw.rectangle])
    shape((x, y, x + side, y + side), random.choice(["red", "black", "gold"]))
    draw.text((x + side / 2, y + side / 2), "SALE", "white", font, "mm")
    return jpeg(scaled(picture, random.choice([1, 0.7])))


def panned(picture, random):
    """Two overlapping views, neither inside the other."""
    step = round(picture.width * random.uniform(0.04, 0.3))
    left = picture.crop((0, 0, picture.width - step, picture.height))
    return jpeg(left), jpeg(picture.crop((step, 0, picture.width, picture.height)))


COPIES = [resized, recompressed, converted, cropped, turned, straightened, mirrored, recoloured]
COPIES += [blurred, screenshot]
LOCAL_CHANGES = [written_on, one_thing_moved]
MARKS = [watermarked, badged]
RETOUCHES = [spot_darkened, blemish_healed]
