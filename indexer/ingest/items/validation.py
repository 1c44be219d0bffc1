"""What an item's key and metadata may be."""

import json
import re
import sys
from typing import Any

from indexer.errors import LikenessError

LONGEST_KEY = 500
MOST_FIELDS = 200
LARGEST_METADATA = 64 * 2**10

_CONTROL = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_FIELD = re.compile("[^:=<>\x00-\x1f\ud800-\udfff]{1,100}")


def check_key(key: str) -> str:
    if not 0 < len(key) <= LONGEST_KEY or _CONTROL.search(key):
        raise LikenessError(
            f"The key {key[:40]!r} should have 1 to {LONGEST_KEY} characters, on one line."
        )
    return key


def check_metadata(metadata: object) -> dict[str, Any]:
    if not isinstance(metadata, dict):
        raise LikenessError('The metadata should be a JSON object, such as {"colour": "red"}.')
    if len(metadata) > MOST_FIELDS:
        raise LikenessError(f"The metadata has more than the limit of {MOST_FIELDS} fields.")
    for field, value in metadata.items():
        if not _FIELD.fullmatch(field):
            raise LikenessError(
                f"The field name {field[:40]!r} should have 1 to 100 characters, and none of "
                ": = < >, which filters use. Rename it."
            )
        for single in value if isinstance(value, list) else [value]:
            if isinstance(single, list | dict):
                raise LikenessError(
                    f"Metadata is flat, so {field!r} must be text, a number, true, false, null, "
                    "or a list of those."
                )
            if isinstance(single, int | float) and not abs(single) <= sys.float_info.max:
                raise LikenessError(f"The field {field!r} is not a finite number.")
    if len({field.casefold() for field in metadata}) < len(metadata):
        raise LikenessError("Two fields' names differ only in letter case. Rename one.")
    try:
        size = len(json.dumps(metadata, ensure_ascii=False).encode())
    except UnicodeError:
        raise LikenessError("The metadata has text that is not Unicode.") from None
    if size > LARGEST_METADATA:
        raise LikenessError(f"The metadata is over the limit of {LARGEST_METADATA >> 10} KiB.")
    return metadata
