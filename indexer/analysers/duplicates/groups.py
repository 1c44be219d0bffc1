"""From stored verdicts to groups. Every copy was compared with its group's head itself."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from indexer.analysers.duplicates.best_shot import file_size, shot_merits
from indexer.analysers.duplicates.candidates import judge_pairs
from indexer.analysers.duplicates.merits import Merits, rank_of, reason_for
from indexer.analysers.duplicates.pair_comparison import as_row, awaits_confirming, from_row
from indexer.analysers.duplicates.verdict import Difference, Verdict
from indexer.catalog import duplicate_pairs
from indexer.catalog.duplicate_pairs import Pair, pair_of
from indexer.catalog.photos import Photo, photos_by_id
from indexer.library import Library
from indexer.media.traits import Trait

# What marks a picture as made from the other, whatever their sizes.
_DERIVED = {Difference.CROPPED, Difference.FRAMED, Difference.BLURRED}
_CLOSEST = "The others differ least from it."
_ALL_COMPARED = 32  # Among up to so many linked photos, each is compared with each head.


@dataclass(frozen=True)
class Star:
    head: Photo
    members: list[tuple[Photo, Verdict]]
    """Each with how it differs from the head."""

    reason: str = ""
    """Why the head is the one to keep."""


class Grouping:
    """Works out groups one at a time, so that a page of them costs little."""

    def __init__(self, library: Library, among: Collection[str] | None = None) -> None:
        """`among` has the ids of the only photos to consider."""
        self._library, self._among = library, among
        with library.catalog.read() as db:
            self._dismissed = _links(duplicate_pairs.dismissed_pairs(db))
            self._copy_links = self._links_among(duplicate_pairs.linked_pairs(db, "copy"))

    def copies(self, around: Iterable[str] | None = None) -> Iterator[Star]:
        """All groups, or those of the photos that links lead to from these."""
        links, seen = self._copy_links, set[str]()
        for start in sorted(links if around is None else links.keys() & set(around)):
            if start not in seen:
                seen |= (component := self.linked_to(start))
                yield from self._stars_in(component)

    def linked_to(self, photo_id: str) -> set[str]:
        """The photo itself, its copies, their copies, and so on."""
        links, found, edge = self._copy_links, {photo_id}, {photo_id}
        while edge := {other for one in edge for other in links.get(one, ())} - found:
            found |= edge
        return found

    def similar(self) -> Iterator[Star]:
        """Among originals: a photo's copies are left to its own group."""
        copies = {star.head.id: [photo for photo, _ in star.members] for star in self.copies()}
        head_of = {photo.id: head for head, photos in copies.items() for photo in photos}
        with self._library.catalog.read() as db:
            pairs = duplicate_pairs.linked_pairs(db, "similar")
            pairs += duplicate_pairs.linked_pairs(db, "doubtful", standing_out=True)
        links = self._links_among(pairs)
        lifted = ((head_of.get(a, a), head_of.get(b, b)) for a in links for b in links[a])
        links = _links((a, b) for a, b in lifted if a != b)
        taken: set[str] = set()
        for centre in sorted(links, key=lambda photo_id: (-len(links[photo_id]), photo_id)):
            if centre in taken or not (free := sorted(links[centre] - taken)):
                continue
            taken.update([centre, *free])  # Also the dismissed, or they would form a new group.
            if len(photos := self._photos([centre, *free])) < 2:
                continue
            versions = all(self._as_shot(other, centre).same_picture for other in free)
            merits = shot_merits(self._library, list(photos.values()), versions)
            head, *others = _best_first(photos, merits)
            offered = [(photo, self._as_shot(photo.id, head.id)) for photo in others]
            if star := self._gather(head, offered, merits, copies):
                yield star

    def _links_among(self, pairs: Iterable[Pair]) -> dict[str, set[str]]:
        among = self._among
        return _links((a, b) for a, b in pairs if among is None or (a in among and b in among))

    def _stars_in(self, component: set[str]) -> Iterator[Star]:
        left = self._photos(component)
        while len(left) > 1:
            merits = {photo.id: self._merits(photo, left) for photo in left.values()}
            self._level_plain_copies(merits)
            # A long chain has many heads, so it is ranked again only when half of it has gone.
            heads, enough = _best_first(left, merits), len(left) // 2
            for head in (photo for photo in heads if photo.id in left):
                offered = self._take_copies(head, left)
                offered.sort(key=lambda pair: _rank(pair[0].id, merits), reverse=True)
                if star := self._gather(head, offered, merits, {}):
                    yield star
                if len(left) <= max(enough, _ALL_COMPARED):
                    break

    def _take_copies(self, head: Photo, left: dict[str, Photo]) -> list[tuple[Photo, Verdict]]:
        """They and the head leave `left`. The dismissed do too, or they would form a new group.

        Among many, only those are compared that are linked to the head or to one of its copies.
        """
        del left[head.id]
        copies, compared = [], set[str]()
        edge = set(left) if len(left) < _ALL_COMPARED else self._copy_links[head.id] & left.keys()
        while edge:
            compared |= edge
            verdicts = {other: self._verdict(left[other], head) for other in sorted(edge)}
            found = [other for other, verdict in verdicts.items() if verdict.kind == "copy"]
            copies += [(left.pop(other), verdicts[other]) for other in found]
            edge = {other for one in found for other in self._copy_links[one] if other in left}
            edge = edge - compared
        return copies

    def _gather(
        self,
        head: Photo,
        offered: Iterable[tuple[Photo, Verdict]],
        merits: dict[str, Merits],
        copies: dict[str, list[Photo]],
    ) -> Star | None:
        """No group holds a pair that the user has dismissed, nor photos whose `copies` they did."""

        def pixel_ids(photo: Photo) -> list[str]:
            return [version.pixel_id for version in (photo, *copies.get(photo.id, []))]

        members, held = [], set(pixel_ids(head))
        for photo, verdict in offered:
            if all(held.isdisjoint(self._dismissed.get(own, ())) for own in pixel_ids(photo)):
                members.append((photo, verdict))
                held.update(pixel_ids(photo))
        if not members:
            return None
        rivals = (merits[photo.id] for photo, _ in members)
        return Star(head, members, reason_for(merits[head.id], rivals))

    def _merits(self, photo: Photo, among: dict[str, Photo]) -> Merits:
        """Highest for the original."""
        linked = sorted(self._copy_links[photo.id] & among.keys())
        verdicts = list(filter(None, (self._stored(photo.id, other) for other in linked)))
        changes = [change for verdict in verdicts for change in verdict.differences]
        facts = photo.facts
        is_export = any(verdict.enlargement > 0 for verdict in verdicts)
        dated, placed = facts.taken_at is not None, facts.latitude is not None
        return {
            "It is the whole picture: no crop, blur or screenshot.": _DERIVED.isdisjoint(changes),
            "It is the source of the larger files.": not is_export,
            "It has the most pixels.": facts.width * facts.height,
            "It has its camera's tags.": facts.camera is not None,
            "It has all its colours.": Trait.PALETTE not in facts.traits,
            # Of a turned, mirrored or recoloured pair, pixels cannot say which came first. But an
            # original is what the others differ least from.
            _CLOSEST: -len(changes) / max(1, len(verdicts)),
            "Its tags say the most of when and where.": dated + placed,
            "It is the phone's own HEIC file.": facts.format == "HEIF" and facts.camera is not None,
            "It is the least compressed.": file_size(photo),
        }

    def _level_plain_copies(self, merits: dict[str, Merits]) -> None:
        """Between a file and its plain copy, how third files differ from each must not decide."""
        closeness = {photo_id: own[_CLOSEST] for photo_id, own in merits.items()}
        for photo_id, own in merits.items():
            for other in self._copy_links[photo_id] & merits.keys():
                if closeness[other] > own[_CLOSEST]:
                    verdict = self._stored(photo_id, other)
                    if verdict and not verdict.differences:
                        own[_CLOSEST] = closeness[other]

    def _as_shot(self, one: str, other: str) -> Verdict:
        verdict = self._stored(one, other)
        return verdict if verdict and verdict.kind == "similar" else Verdict("similar")

    def _verdict(self, photo: Photo, head: Photo) -> Verdict:
        verdict = self._stored(photo.id, head.id)
        if verdict is None or (awaits_confirming(verdict) and photo.online and head.online):
            judged = judge_pairs(self._library, [pair_of(photo.id, head.id)])
            if rows := {pair: as_row(new) for pair, new in judged.items()}:
                with self._library.catalog.write() as db:
                    duplicate_pairs.store_verdicts(db, rows)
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


def _best_first(photos: dict[str, Photo], merits: dict[str, Merits]) -> list[Photo]:
    order = sorted(photos, key=lambda photo_id: _rank(photo_id, merits), reverse=True)
    return [photos[photo_id] for photo_id in order]


def _rank(photo_id: str, merits: dict[str, Merits]) -> tuple[object, ...]:
    return *rank_of(merits[photo_id]), photo_id


def _links(pairs: Iterable[Pair]) -> dict[str, set[str]]:
    links: dict[str, set[str]] = defaultdict(set)
    for a, b in pairs:
        links[a].add(b)
        links[b].add(a)
    return dict(links)
