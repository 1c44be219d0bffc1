"""From stored verdicts to groups. Every member was compared with its group's head itself."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from indexer.analysers.duplicates.candidates import judge_pairs
from indexer.analysers.duplicates.pair_comparison import as_row, awaits_confirming, from_row
from indexer.analysers.duplicates.verdict import Difference, Verdict
from indexer.catalog import duplicate_pairs
from indexer.catalog.duplicate_pairs import Pair, pair_of
from indexer.catalog.photos import Photo, photo_ids_under, photos_by_id
from indexer.library import Library
from indexer.media.traits import Trait

# What marks a picture as made from the other, whatever their sizes.
_DERIVED = {Difference.CROPPED, Difference.FRAMED, Difference.BLURRED}


@dataclass(frozen=True)
class Star:
    head: Photo
    members: list[tuple[Photo, Verdict]]
    """Each with how it differs from the head."""


class Grouping:
    """Works out groups one at a time, so that a page of them costs little."""

    def __init__(self, library: Library, folder: str | None = None) -> None:
        self._library = library
        with library.catalog.read() as db:
            self._dismissed = duplicate_pairs.dismissed_pairs(db)
            inside = None if folder is None else photo_ids_under(db, folder)
            copies = duplicate_pairs.linked_pairs(db, "copy")
            similar = duplicate_pairs.linked_pairs(db, "similar") + duplicate_pairs.linked_pairs(
                db, "doubtful", standing_out=True
            )
        self._links = {
            kind: _links(pair for pair in pairs if inside is None or inside.issuperset(pair))
            for kind, pairs in (("copy", copies), ("similar", similar))
        }

    def copies(self) -> Iterator[Star]:
        for component in _components(self._links["copy"]):
            yield from self._stars_in(component)

    def copies_around(self, photo_id: str) -> list[Star]:
        links = self._links["copy"]
        return list(self._stars_in(_component(links, photo_id))) if photo_id in links else []

    def similar(self) -> Iterator[Star]:
        """Among originals: a photo's copies are left to its own group."""
        links = self._links["similar"]
        head_of = {photo.id: star.head.id for star in self.copies() for photo, _ in star.members}
        lifted = ((head_of.get(a, a), head_of.get(b, b)) for a in links for b in links[a])
        links = _links(pair for pair in lifted if pair[0] != pair[1])
        taken: set[str] = set()
        for centre in sorted(links, key=lambda it: (-len(links[it]), it)):
            if centre in taken or not (free := sorted(links[centre] - taken)):
                continue
            photos = self._photos([centre, *free])
            if head := photos.pop(centre, None):
                star = self._gather(
                    head, ((photos[it], Verdict("similar")) for it in sorted(photos))
                )
                if star.members:
                    taken.update([centre], (photo.id for photo, _ in star.members))
                    yield star

    def _stars_in(self, component: set[str]) -> Iterator[Star]:
        left = self._photos(component)
        while len(left) > 1:
            head = max(left.values(), key=lambda photo: self._rank(photo, left))
            del left[head.id]
            verdicts = {it: self._verdict(left[it], head) for it in sorted(left)}
            star = self._gather(
                head, ((left[k], v) for k, v in verdicts.items() if v.kind == "copy")
            )
            for photo, _ in star.members:
                del left[photo.id]
            if star.members:
                yield star

    def _gather(self, head: Photo, offered: Iterable[tuple[Photo, Verdict]]) -> Star:
        """No group holds a pair that the user has dismissed."""
        star, pixel_ids = Star(head, []), [head.pixel_id]
        for photo, verdict in offered:
            if not any(pair_of(photo.pixel_id, it) in self._dismissed for it in pixel_ids):
                star.members.append((photo, verdict))
                pixel_ids.append(photo.pixel_id)
        return star

    def _rank(self, photo: Photo, among: dict[str, Photo]) -> tuple[object, ...]:
        """Highest for the original: whole, no export, largest, and with its camera's facts."""
        linked = sorted(self._links["copy"][photo.id] & among.keys())
        verdicts = [it for other in linked if (it := self._stored(photo.id, other))]
        facts, size = photo.facts, 0
        with suppress(OSError):
            size = os.path.getsize(photo.paths[0])
        return (
            not any(_DERIVED.intersection(it.differences) for it in verdicts),
            not any(it.enlargement > 0 for it in verdicts),
            facts.width * facts.height,
            facts.camera is not None,
            Trait.PALETTE not in facts.traits,
            # Of a turned, mirrored or recoloured pair, pixels cannot say which came first. But an
            # original is what the others differ least from.
            -sum(len(it.differences) for it in verdicts) / max(1, len(verdicts)),
            (facts.taken_at is not None) + (facts.latitude is not None),
            size,
            photo.id,
        )

    def _verdict(self, photo: Photo, head: Photo) -> Verdict:
        verdict = self._stored(photo.id, head.id)
        if verdict is None or (awaits_confirming(verdict) and photo.online and head.online):
            judged = judge_pairs(self._library, [pair_of(photo.id, head.id)])
            if news := {pair: as_row(it) for pair, it in judged.items()}:
                with self._library.catalog.write() as db:
                    duplicate_pairs.store_verdicts(db, news)
            verdict = self._stored(photo.id, head.id)
        return verdict or Verdict("unrelated")

    def _stored(self, one: str, other: str) -> Verdict | None:
        with self._library.catalog.read() as db:
            row = duplicate_pairs.verdict_on(db, pair_of(one, other))
        if row is None:
            return None
        return from_row(row) if one < other else from_row(row).reversed()

    def _photos(self, ids: Iterable[str]) -> dict[str, Photo]:
        with self._library.catalog.read() as db:
            return photos_by_id(db, list(ids))


def _links(pairs: Iterable[Pair]) -> dict[str, set[str]]:
    links: dict[str, set[str]] = defaultdict(set)
    for a, b in pairs:
        links[a].add(b)
        links[b].add(a)
    return dict(links)


def _component(links: dict[str, set[str]], start: str) -> set[str]:
    found, edge = {start}, {start}
    while edge := {other for photo_id in edge for other in links[photo_id]} - found:
        found |= edge
    return found


def _components(links: dict[str, set[str]]) -> Iterator[set[str]]:
    seen: set[str] = set()
    for start in sorted(links):
        if start not in seen:
            seen |= (component := _component(links, start))
            yield component
