"""What a photo gains when its names, captions or metadata hold the query's words.

The gain is on the scale of a cosine, and uses no word statistics, so nothing outside the caller's
scope can move it. Names and codes need no gain: they are facts, and come first.
"""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from indexer.catalog.schema import entries
from indexer.catalog.selection import Selection
from service.search.understanding.interpretation import Group

# With the default encoder, a photo of the thing leads an unrelated one by about 0.08. So one
# everyday word in a file's name breaks a near tie, and it takes four to outweigh the picture.
_GAIN_A_WORD = 0.02
_MOST_WORDS = 4


def gain(held: int, words: int) -> float:
    """Nothing for under half of the words, which a long sentence meets by chance."""
    return _GAIN_A_WORD * min(held, _MOST_WORDS) * held / words if 2 * held >= words else 0.0


def gains(
    db: Connection, selection: Selection, photo_ids: Sequence[str], words: Sequence[Group]
) -> dict[str, float]:
    """For each photo, that of its best entry."""
    query = select(entries.c.photo_id, entries.c.terms)
    forms = [[f" {' '.join(phrase)} " for phrase in group] for group in words]
    found = dict.fromkeys(photo_ids, 0.0)
    for photo_id, terms in db.execute(
        query.where(entries.c.photo_id.in_(photo_ids), selection.passes)
    ):
        held = sum(any(form in terms for form in word) for word in forms)
        found[photo_id] = max(found[photo_id], gain(held, len(words)))
    return found
