"""Each photo's candidates for being its duplicate, the verdicts on them, and the user's word."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, exists, func, insert, or_, select

from indexer.catalog.database import chunks, count_rows, upsert
from indexer.catalog.filters import Filter
from indexer.catalog.schema import (
    analysis_queue,
    candidates,
    dismissals,
    entries,
    examined,
    files,
    hidden,
    photos,
    verdicts,
)
from indexer.catalog.scope import Scope
from indexer.catalog.selection import Selection

Pair = tuple[str, str]
"""Two ids, the smaller first."""

_CANDIDATE = (candidates.c.photo_id, candidates.c.other_id)


def pair_of(one: str, other: str) -> Pair:
    return (one, other) if one < other else (other, one)


def photo_ids_in(db: Connection, scope: Scope) -> set[str]:
    return set(db.scalars(Selection(db, Filter(scope)).listed(entries.c.photo_id)))


def count_unexamined_in(db: Connection, scope: Scope) -> int:
    queue, inside = analysis_queue.c, Selection(db, Filter(scope)).listed(entries.c.photo_id)
    pending = queue.state == "pending", queue.analyser == "duplicates", queue.photo_id.in_(inside)
    return count_rows(db, analysis_queue, *pending)


def store_candidates(
    db: Connection, photo_id: str, others: Mapping[str, bool], floor: float
) -> None:
    """Each other photo with whether it stands out, and the score that one more would need."""
    db.execute(delete(candidates).where(candidates.c.photo_id == photo_id))
    if others:
        rows = [{"other_id": other, "stands_out": clear} for other, clear in others.items()]
        db.execute(insert(candidates).values(photo_id=photo_id), rows)
    upsert(db, examined, [{"photo_id": photo_id, "floor": floor}])


def examined_among(db: Connection, photo_ids: Sequence[str]) -> set[str]:
    return set(db.scalars(select(examined.c.photo_id).where(examined.c.photo_id.in_(photo_ids))))


def would_choose(db: Connection, photo_id: str, scores: Mapping[str, float]) -> list[str]:
    """The photos that lack this one as a candidate, though at these scores it would be one."""
    listed = exists().where(
        candidates.c.photo_id == examined.c.photo_id, candidates.c.other_id == photo_id
    )
    rows = db.execute(select(examined).where(examined.c.photo_id.in_(scores), ~listed))
    return [row.photo_id for row in rows if scores[row.photo_id] > row.floor]


def pairs_seen(db: Connection, photo_ids: Sequence[str]) -> set[Pair]:
    """Pairs with one of these photos that have been compared. Most have no verdict: unrelated."""
    seen: set[Pair] = set()
    for first, second in (_CANDIDATE, (verdicts.c.first_id, verdicts.c.second_id)):
        query = select(first, second).where(first.in_(photo_ids) | second.in_(photo_ids))
        seen.update(pair_of(*row) for row in db.execute(query))
    return seen


def store_verdicts(db: Connection, new: Mapping[Pair, Mapping[str, Any]]) -> None:
    rows = [{"first_id": a, "second_id": b, **verdict} for (a, b), verdict in new.items()]
    upsert(db, verdicts, rows)


def verdict_on(db: Connection, pair: Pair) -> dict[str, Any] | None:
    query = select(verdicts).where(verdicts.c.first_id == pair[0], verdicts.c.second_id == pair[1])
    row = db.execute(query).mappings().first()
    return None if row is None else {name: row[name] for name in row if not name.endswith("_id")}


def linked_pairs(db: Connection, kind: str, standing_out: bool = False) -> list[Pair]:
    """Pairs of one kind of which one photo is now a candidate of the other.

    Not every stored verdict: which of those exist depends on the order in which photos arrived.
    """
    a, b = verdicts.c.first_id, verdicts.c.second_id
    only = [candidates.c.stands_out] if standing_out else []
    linked = or_(
        *(
            exists().where(candidates.c.photo_id == one, candidates.c.other_id == other, *only)
            for one, other in ((a, b), (b, a))
        )
    )
    return [(x, y) for x, y in db.execute(select(a, b).where(verdicts.c.kind == kind, linked))]


def forget_comparisons(db: Connection, photo_ids: Sequence[str]) -> list[str]:
    """Returns the other photos that had one of these as a candidate."""
    affected: set[str] = set()
    for chunk in chunks(photo_ids):
        listing = select(candidates.c.photo_id).where(candidates.c.other_id.in_(chunk))
        affected.update(db.scalars(listing))
        for column in (
            examined.c.photo_id,
            *_CANDIDATE,
            verdicts.c.first_id,
            verdicts.c.second_id,
        ):
            db.execute(delete(column.table).where(column.in_(chunk)))
    return sorted(affected.difference(photo_ids))


def dismissed_pairs(db: Connection) -> set[Pair]:
    """As pixel ids, so that they hold through an edit of either file's tags."""
    return {(first, second) for first, second in db.execute(select(dismissals))}


def dismissed_photo_ids(db: Connection) -> list[Pair]:
    """For each dismissal whose pictures are both still shown, a photo of each."""
    shown = (
        exists().where(files.c.photo_id == photos.c.id),
        ~exists().where(hidden.c.photo_id == photos.c.id),
    )
    # Photos that differ only in their tags share a pixel id, and can be dismissed as a pair too.
    first, second = dismissals.c
    ids = (
        select(func.min(photos.c.id)).where(photos.c.pixel_id == first, *shown).scalar_subquery(),
        select(func.max(photos.c.id)).where(photos.c.pixel_id == second, *shown).scalar_subquery(),
    )
    query = select(*ids).select_from(dismissals).order_by(*dismissals.c)
    return [(one, other) for one, other in db.execute(query) if one and other and one != other]


def set_dismissed(db: Connection, pair: Pair, dismissed: bool) -> None:
    first, second = dismissals.c
    db.execute(delete(dismissals).where(first == pair[0], second == pair[1]))
    if dismissed:
        db.execute(insert(dismissals).values(pair))
