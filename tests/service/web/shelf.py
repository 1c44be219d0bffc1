"""One test's own directory inside a shared server's folder."""

import secrets
from urllib.parse import urlencode

from PIL import ExifTags, Image

from tests.support.running import finished
from tests.support.samples import photo, save


class Shelf:
    def __init__(self, server, path):
        self.server, self.path = server, path

    def add(self, sample, name, taken=None, width=None):
        """Its bytes are its own, so that no other test's file is the same photo."""
        picture, exif = photo(sample), Image.Exif()
        if width:
            picture = picture.resize((width, width * 3 // 4))
        if taken:
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken} 10:30:00"
        exif[ExifTags.Base.Software] = secrets.token_hex(8)
        return save(picture, self.path / name, exif=exif)

    def scan(self):
        assert finished(self.server, self.server.post("/v1/scans"))["state"] == "done"

    def url(self, **search):
        return f"/?{urlencode({'folder': self.path, **search})}"
