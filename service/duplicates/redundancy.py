"""Why a file must stay. One with no reason to is redundant; scripts act on that, so doubt keeps."""

import os

from indexer.analysers.duplicates.enlargement import HEAVIER, SURE
from indexer.analysers.duplicates.verdict import Difference, Verdict
from indexer.media.fact_precedence import ResolvedFacts, resolve_facts
from indexer.media.formats import RAW
from indexer.media.traits import Trait
from indexer.system.paths import printable
from service.duplicates.companions import has_twin, is_clip
from service.duplicates.disk_files import DiskFile

# Two files may both have one of these and still differ in it.
_NOT_COMPARED = {
    Trait.FRAMES: "It has several frames or pages, and only the first was compared.",
    Trait.VIDEO: "It is a motion photo, with a video inside.",
    Trait.RATING: "It has a rating of its own.",
    Trait.TRANSPARENCY: "It has transparency of its own.",
}
_TAGS = {"taken_at": "date", "camera": "camera", "latitude": "position", "longitude": "position"}


def why_file_stays(file: DiskFile, kept: DiskFile) -> str | None:
    """Given that `kept` holds all that its bytes do."""
    if file.linked:
        return "It is a link, or a link needs it."
    if file.program:
        return f"It is in the library of {file.program}, which would break without it."
    if file.uploaded:
        return "It is an upload, which is deleted in Likeness itself."
    if file.listed:
        return "An item needs it."
    if file.live_clip:
        return "It is the clip of a Live Photo, and goes only with that photo."
    if kept.uploaded:
        return "The keeper is an upload, so this is the copy in your own folders."
    if kept.program:
        return f"The keeper is in the library of {kept.program}, which may remove it."
    if file.preferred and not kept.preferred:
        return "It is in the preferred folder."
    for companion in file.companions:
        if not has_twin(companion, kept.companions):
            what, name = "clip" if is_clip(companion) else "sidecar", os.path.basename(companion)
            return f"The keeper lacks its {what}, {printable(name)}, or has a different one."
    return _why_its_facts_matter(file, kept)


def why_copy_stays(copy: DiskFile, kept: DiskFile, verdict: Verdict) -> str | None:
    """None if the copy is merely the keeper resized, recompressed or converted."""
    ours, theirs = copy.photo.facts, kept.photo.facts
    if Difference.PERHAPS_RETOUCHED in verdict.differences:
        return "One spot differs more than compression explains, so one of them may be retouched."
    if verdict.differences:
        return f"It is an edit of its own: {', '.join(verdict.differences)}."
    if RAW in (ours.format, theirs.format):
        return "A RAW file and the pictures made from it all stay."
    if not verdict.confirmed:
        return "The two files could not be compared at full size yet."
    if Trait.FRAMES in theirs.traits:
        return "The keeper has several frames or pages, and this is a still."
    if traits := [reason for trait, reason in _NOT_COMPARED.items() if trait in ours.traits]:
        return traits[0]
    for tag, name in _TAGS.items():
        if getattr(ours, tag) not in (None, getattr(theirs, tag)):
            return f"Its tags have a {name} that the keeper's lack."
    if not set(ours.words) <= set(theirs.words):
        return "It has a caption or keyword that the keeper lacks."
    if extra := set(ours.traits) - {*theirs.traits, Trait.PALETTE}:
        return f"The keeper lacks its {min(extra)}."
    return _why_it_may_be_better(copy, kept, verdict)


def fact_that_differs(a: ResolvedFacts, b: ResolvedFacts) -> str:
    if a.words != b.words:
        return "caption"
    return "date" if (a.latitude, a.longitude) == (b.latitude, b.longitude) else "position"


def _why_its_facts_matter(file: DiskFile, kept: DiskFile) -> str | None:
    """Its path may say nothing that would change the keeper's facts, whichever were read first."""
    tags, ours, keepers = kept.photo.facts, file.own_hints, [kept.own_hints]
    if file.photo.id != kept.photo.id:  # The keeper's photo is shown with all its files' facts.
        keepers.append([kept.hints[path] for path in sorted(kept.hints)])
    for theirs in keepers:
        alone = resolve_facts(tags, theirs)
        for hints in (ours + theirs, theirs + ours):
            if (both := resolve_facts(tags, hints)) != alone:
                return f"Its path or sidecar has a {fact_that_differs(both, alone)} of its own."
    return None


def _why_it_may_be_better(copy: DiskFile, kept: DiskFile, verdict: Verdict) -> str | None:
    ours, theirs = copy.photo.facts, kept.photo.facts
    more_pixels = ours.width * ours.height - theirs.width * theirs.height
    if verdict.enlargement < 0:
        return "The keeper may have been made from it."
    if more_pixels > 0 and verdict.enlargement != SURE:
        return "It has more pixels than the keeper."
    if Trait.PALETTE in theirs.traits and Trait.PALETTE not in ours.traits:
        return "It has more colours than the keeper."
    heavier = copy.status.st_size >= HEAVIER * kept.status.st_size
    is_export = verdict.enlargement or theirs.format == "HEIF" or Trait.PALETTE in ours.traits
    if more_pixels == 0 and heavier and not is_export:
        return "It is less compressed than the keeper."
    return None
