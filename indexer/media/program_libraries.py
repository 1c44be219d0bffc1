"""Libraries that other programs manage: what in them is original, and what they generated."""

import os

# By the end of the directory's name: the program, and the subdirectories that hold originals.
_LIBRARIES = {
    ".photoslibrary": ("Apple Photos", ("originals", "masters")),
    ".photolibrary": ("iPhoto", ("originals", "masters")),
    ".migratedphotolibrary": ("iPhoto", ("originals", "masters")),
    "iphoto library": ("iPhoto", ("originals", "masters")),
    ".aplibrary": ("Aperture", ("masters",)),
    ".migratedaplibrary": ("Aperture", ("masters",)),
    ".cocatalog": ("Capture One", ("originals",)),
    ".lrlibrary": ("Lightroom", ("originals",)),
    ".lrdata": ("Lightroom", ()),
    ".lrcat-data": ("Lightroom", ()),
    ".imovielibrary": ("iMovie", ("original media",)),
    ".fcpbundle": ("Final Cut Pro", ("original media",)),
    "photo booth library": ("Photo Booth", ("originals", "pictures")),
}
_ENDINGS = tuple(_LIBRARIES)
# These have a directory for each account or event, and the originals are inside that.
_TWO_LEVELS = (".lrlibrary", ".imovielibrary", ".fcpbundle")
# Lightroom Classic keeps the originals that it syncs from a phone under these names.
_SYNCED_ORIGINALS = ("mobile downloads.lrdata", "lightroom mobile.lrdata")
_CACHES = (
    "/ipod photo cache",
    "/captureone/cache",
    "/adobe premiere pro video previews",
    "/adobe premiere pro preview files",
    "/m4root/thmbnl",  # A Sony camera's thumbnails of its videos.
    " catalog/previewcache",  # Luminar
    " catalog/cachedocuments",
)
_IMMICH_CACHES = ("thumbs", "encoded-video")


def program_library_of(path: str) -> str | None:
    """The program in whose library a file lies. Moving the file would break that library."""
    for name in path.lower().split(os.sep)[:-1]:
        if ending := _ending_of(name):
            return _LIBRARIES[ending][0]
    return None


def is_generated(directory: str) -> bool:
    """Whether a directory holds only a program's own thumbnails, previews and renderings."""
    lower = directory.lower().replace(os.sep, "/")
    grandparent, parent, name = f"//{lower}".rsplit("/", 3)[1:]
    if name in _SYNCED_ORIGINALS or parent in _SYNCED_ORIGINALS:
        return False
    if ending := _ending_of(name):
        return not _LIBRARIES[ending][1]
    if (ending := _ending_of(parent)) and ending not in _TWO_LEVELS:
        return name not in _LIBRARIES[ending][1]
    if (ending := _ending_of(grandparent)) in _TWO_LEVELS:
        return name not in _LIBRARIES[ending][1]
    if name in _IMMICH_CACHES:
        return os.path.exists(os.path.join(directory, ".immich"))
    is_nextcloud_cache = name == "preview" and parent.startswith("appdata_")
    return is_nextcloud_cache or lower.endswith(_CACHES)


def _ending_of(name: str) -> str:
    return next(filter(name.endswith, _ENDINGS)) if name.endswith(_ENDINGS) else ""
