"""What questions and answers look like. The API and the command line's `--json` share them."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from datetime import datetime
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainSerializer, model_validator

from indexer.catalog.photos import Photo
from indexer.catalog.terms import Media, media_of
from indexer.media.dates import Precision
from indexer.system.paths import printable

MOST_RESULTS = 1000
LONGEST_TEXT = 2000
MOST_LISTED = 100
"""Of one result's files, and of its items."""

URL_SIGNER = ContextVar[Callable[[str], str] | None]("URL_SIGNER", default=None)
"""Set for a request whose caller gets signed URLs, so that no route has to remember them."""

_EXAMPLE_ID = "4668d369e5b6d24b59c1037eb8a206ec81c56e27ba168465f725a8202feea20c"
_EXAMPLE_PATH = "/photos/2024/Lisbon/IMG_0412.jpg"


def _has_words(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty. Describe the photo, as in 'a dog on a beach'")
    return text


def _signed(url: str) -> str:
    return sign(url) if (sign := URL_SIGNER.get()) else url


def unknown_name(name: str, known: Iterable[str], noun: str) -> str:
    """The rest of a sentence about whatever was given that name."""
    if not (names := list(known)):
        return f"takes no {noun}, and was given {name[:80]!r}"
    close = get_close_matches(name, names, n=1)
    guess = f" (is it {close[0]!r}?)" if close else ""
    return f"has no {noun} {name[:80]!r}{guess}. It takes: {', '.join(names)}"


SignedUrl = Annotated[str, PlainSerializer(_signed, return_type=str, when_used="json")]
Sentence = Annotated[
    str,
    Field(max_length=LONGEST_TEXT, examples=["a dog on a beach"]),
    AfterValidator(_has_words),
]
Depth = Annotated[int, Field(ge=1, le=MOST_RESULTS)]


class Question(BaseModel):
    """A misspelt field is refused: ignoring it would answer another question."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _knows_each_field(cls, given: Any) -> Any:
        known = cls.model_fields
        for name in given if isinstance(given, dict) else ():
            if name not in known:
                raise ValueError(unknown_name(name, known, "field"))
        return given


class Page(Question):
    k: Depth = Field(20, description="How many results to return.")
    offset: int = Field(0, ge=0, le=100_000, description="How many results to skip.")


class Position(BaseModel):
    latitude: float
    longitude: float


class ItemFacts(BaseModel):
    key: str = Field(examples=["sku-1042"])
    metadata: dict[str, Any] = Field(examples=[{"colour": "red", "price": 89.5}])


class PhotoFacts(BaseModel):
    """A token sees the id, size, items and thumbnail. For it, the rest is null or empty."""

    id: str = Field(description="The SHA-256 of the photo's bytes.", examples=[_EXAMPLE_ID])
    path: str | None = Field(
        description="The absolute path of one of its files, a reachable one if any.",
        examples=[_EXAMPLE_PATH],
    )
    paths: list[str] = Field(
        description=f"The files with these bytes. A search lists the first {MOST_LISTED}.",
        examples=[[_EXAMPLE_PATH]],
    )
    path_count: int | None = Field(description="How many files there are, listed or not.")
    online: bool | None = Field(description="False if the last scan could reach none of its files.")
    width: int | None = Field(description="Of the upright picture.")
    height: int | None
    media: Media = Field(description="An animated GIF or WebP is a video too.")
    duration: float | None = Field(description="A video's length in seconds.")
    format: str | None = Field(examples=["JPEG"])
    taken_at: datetime | None = Field(description="Local time where it was taken, with no zone.")
    taken_precision: Precision | None = Field(
        description="How much of `taken_at` is known. For a year or a month, it is the first day."
    )
    camera: str | None = Field(examples=["Apple iPhone 13"])
    position: Position | None
    place: str | None = Field(examples=["Baixa, Lisbon, Portugal"])
    words: list[str] = Field(description="Captions, keywords and people's names.")
    items: list[ItemFacts] = Field(description=f"By key. A search lists the first {MOST_LISTED}.")
    item_count: int = Field(description="How many items there are, listed or not.")
    thumbnail_url: SignedUrl = Field(
        description="For a request with a token it is signed, and needs none until it expires.",
        examples=[f"/v1/photos/{_EXAMPLE_ID}/thumbnail"],
    )

    @classmethod
    def of(cls, photo: Photo, most_listed: int | None = None, **more: object) -> Self:
        """With a `moment` among `more`, the thumbnail is that frame."""
        moment = "" if more.get("moment") is None else f"?moment={more['moment']}"
        private = _private_facts(photo, most_listed)
        if photo.restricted:
            private = {
                name: [] if isinstance(fact, list) else None for name, fact in private.items()
            }
        listed = photo.items[:most_listed]
        return cls(
            id=photo.id,
            width=photo.facts.width or None,
            height=photo.facts.height or None,
            media=media_of(photo.facts),
            duration=photo.facts.duration,
            items=[ItemFacts(key=item.key, metadata=item.metadata) for item in listed],
            item_count=len(photo.items) + photo.unlisted_items,
            thumbnail_url=f"/v1/photos/{photo.id}/thumbnail{moment}",
            **private,
            **more,
        )


def _private_facts(photo: Photo, most_listed: int | None) -> dict[str, Any]:
    """The fields that only the owner sees."""
    facts, resolved, position = photo.facts, photo.resolved, None
    paths = [printable(path) for path in photo.paths[:most_listed]]
    if resolved.latitude is not None and resolved.longitude is not None:
        position = Position(latitude=resolved.latitude, longitude=resolved.longitude)
    return {
        "path": paths[0],
        "paths": paths,
        "path_count": len(photo.paths),
        "online": photo.online,
        "format": facts.format or None,
        "taken_at": resolved.taken_at,
        "taken_precision": resolved.taken_precision,
        "camera": facts.camera,
        "position": position,
        "place": ", ".join(resolved.place) or None,
        "words": list(resolved.words),
    }


class Scored(PhotoFacts):
    score: float = Field(description="The cosine of the photo and the query.")


class Result(PhotoFacts):
    score: float | None = Field(
        description="The cosine of the photo and the query, if any.", examples=[0.142]
    )
    match: bool | None = Field(
        description="Whether it shows what one sentence says. Null where that is not calibrated."
    )
    fits: bool | None = Field(
        None, description="Whether it fits the facts that were understood. Null if there are none."
    )
    moment: float | None = Field(
        None, description="The time of a video's best frame for this search, in seconds."
    )
    region: list[float] | None = Field(
        None,
        description="The best part: left, top, width and height, as shares of the picture.",
    )


class Understood(BaseModel):
    text: str = Field(
        description="A piece of the sentence. Give it as `literal` to have it read as plain words.",
        examples=["last summer"],
    )
    kind: str = Field(
        description="date, place, camera, person, word, code, phrase, media or exclusion.",
        examples=["date"],
    )
    value: str = Field(description="What it was taken to mean.", examples=["summer 2019"])


class Results(BaseModel):
    results: list[Result] = Field(description="Best first, which need not be in order of `score`.")
    understood: list[Understood] = Field([], description="The sentence's facts and exclusions.")
    notice: str | None = Field(None, description="Says so if no photo is all that was understood.")
    warnings: list[str] = Field([], description="Why `where` passes nothing, if that is known.")


def explain(errors: Sequence[Any]) -> str:
    """pydantic's errors as one sentence for each field."""
    sentences = []
    for error in errors[:10]:
        field = ".".join(str(part) for part in error["loc"] if part not in ("query", "body"))
        message = str(error["msg"]).removeprefix("Value error, ")
        sentences.append(f"{field or 'The request'}: {message}.")
    return " ".join(sentences)
