"""How much a file's path says of its picture."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from indexer.catalog.terms import words_in

_NAMED_AS_A_COPY = re.compile(r"\b(copy|kopie|copie|copia)\b|\(\d{1,3}\)", re.IGNORECASE)
_BACKUP_WORDS = frozenset(
    "backup backups bak copy copies kopie copie copia duplicate duplicates dup dups dupes old "
    "sicherung sauvegarde respaldo tmp temp trash".split()
)
# What cameras, programs and hurried people call any file or directory.
_EMPTY_WORDS = _BACKUP_WORDS | frozenset(
    "img image images pic pics picture pictures photo photos foto fotos bilder dsc dscn dscf pxl "
    "vid video videos mvi dcim camera roll apple canon nikon andro msdcf media file files folder "
    "new untitled misc unsorted stuff inbox download downloads desktop documents home users import "
    "imports imported export exports original originals takeout google whatsapp archive disk drive "
    "card phone iphone laptop nas usb from the and".split()
)


def count_descriptive_words(path: str, folders: Sequence[str]) -> int:
    """From the name of the library's folder on. Numbers and codes say nothing."""
    directory, name = os.path.split(_within(path, folders))
    stem = "" if _NAMED_AS_A_COPY.search(name) else os.path.splitext(name)[0]
    text = re.sub(r"[0-9a-fA-F-]{16,}", " ", f"{directory} {stem}")  # Hashes and UUIDs.
    words = {word for word in words_in(text) if word.isalpha()} - _EMPTY_WORDS
    return sum((len(word) > 2 and len(set(word)) > 1) or not word.isascii() for word in words)


def looks_like_a_copy(path: str, folders: Sequence[str]) -> bool:
    in_backup = not _BACKUP_WORDS.isdisjoint(words_in(_within(path, folders)))
    return in_backup or _NAMED_AS_A_COPY.search(os.path.basename(path)) is not None


def _within(path: str, folders: Sequence[str]) -> str:
    above = [folder for folder in folders if Path(path).is_relative_to(folder)]
    return path[len(os.path.dirname(min(above, key=len))) :] if above else path
