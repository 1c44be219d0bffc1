"""Pictures with text in them, in Pillow's own font."""

from PIL import Image, ImageDraw, ImageFont


def page(*lines, size=(600, 400), height=28):
    picture = Image.new("RGB", size, "white")
    for row, line in enumerate(lines):
        write(picture, line, (30, 30 + row * height * 3 // 2), height)
    return picture


def write(picture, line, position, height):
    """Black on a white label. Returns the letters' box, as shares of the picture."""
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(height)
    left, top, right, bottom = draw.textbbox(position, line, font)
    draw.rectangle((left - 8, top - 8, right + 8, bottom + 8), "white")
    draw.text(position, line, "black", font)
    width, height = picture.size
    return left / width, top / height, (right - left) / width, (bottom - top) / height
