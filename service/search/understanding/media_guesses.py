"""Whether a query asks for videos: `video of a train`, and not `video game`."""

from collections.abc import Iterator

from indexer.catalog.terms import media_term
from service.search.understanding import lexicon
from service.search.understanding.guesses import Guess
from service.search.understanding.holdings import Holdings
from service.search.understanding.typed_text import TypedText

_VIDEO = ("video", "videos", "footage")
_ALSO_A_THING = ("clip", "clips", "movie", "movies", "film", "films")
_VIDEO_THINGS = "game games gaming camera cameras call calls tape tapes player screen store".split()
_VIDEO_PHRASES = ((media_term("video"),),)


def media_guesses(typed: TypedText, holdings: Holdings) -> Iterator[Guess]:
    for position in filter(typed.is_free, range(len(typed))):
        has_two_words = (
            typed.word(position) == "video" and typed.word(position + 1) in _ALSO_A_THING
        )
        span = range(position, position + 1 + (has_two_words and typed.is_free(position + 1)))
        if _is_meant(typed, span) and holdings.holds(_VIDEO_PHRASES):
            yield Guess("media", span, typed.piece(span), "video", _VIDEO_PHRASES)


def _is_meant(typed: TypedText, span: range) -> bool:
    word, following = typed.word(span[0]), typed.word(span.stop)
    if word not in _VIDEO + _ALSO_A_THING:
        return False
    comes_first = span[0] == min(typed.content(), default=span[0])
    if word in _ALSO_A_THING:
        return comes_first and (following == "of" or (word.endswith("s") and typed.is_alone(span)))
    if comes_first:
        return following not in _VIDEO_THINGS
    before = typed.before(span)
    if before in ("a", "the") and typed.word(span[0] - 2) == "in":  # `a train in a video`
        return not typed.modifies(span)
    # `train video`, but not `a boy watching videos` or `a man filming a video`.
    is_seen = before in lexicon.ARTICLES or before in ("watching", "filming", "recording", "making")
    return not is_seen and not typed.modifies(span)
