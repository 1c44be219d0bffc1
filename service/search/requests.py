"""What a search may ask. The API and the command line share these."""

import os
import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from indexer.catalog.filters import Filter
from indexer.catalog.scope import Scope
from indexer.catalog.terms import Media, Shape, format_term, words_in
from indexer.media.formats import MEDIA_TYPES, RAW, VIDEO_FORMATS
from service.schemas import LONGEST_TEXT, Page, Question, Sentence
from service.search.where import days_in, parse_where

MOST_SEARCHES = 256

_DEGREES = r"\s*([-+]?[0-9]{1,3}(?:\.[0-9]*)?)\s*"


def _searchable(text: str) -> str:
    if not words_in(text):
        raise ValueError("has no letter or digit")
    return text


def _absolute(path: str) -> str:
    if not os.path.isabs(path) or "\0" in path:
        raise ValueError("should be an absolute path, as results' paths are")
    return os.path.normpath(path)


def _known_format(name: str) -> str:
    if format_term(name) not in map(format_term, formats := [*MEDIA_TYPES, RAW, *VIDEO_FORMATS]):
        raise ValueError(f"should be one of {', '.join(formats)}")
    return name


def _position(text: str) -> tuple[float, float]:
    match = re.fullmatch(f"{_DEGREES},{_DEGREES}", text)
    if not match or abs(float(match[1])) > 90 or abs(float(match[2])) > 180:
        raise ValueError("should be LATITUDE,LONGITUDE in degrees, as in 38.71,-9.14")
    return float(match[1]), float(match[2])


def _valid_conditions(conditions: list[str]) -> list[str]:
    parse_where(conditions)
    return conditions


def _valid_position(text: str) -> str:
    _position(text)
    return text


def _days(period: object) -> tuple[date, date]:
    if (days := days_in(str(period).removesuffix("T00:00:00"))) is None:
        raise ValueError("should be a day, a month or a year, as in 2019-07-14, 2019-07 or 2019")
    return days


_PERIOD_SCHEMA = WithJsonSchema(
    {
        "anyOf": [
            {"type": "string", "format": "date"},
            {"type": "string", "pattern": r"^\d{4}(-\d\d)?$"},
        ]
    }
)
FirstDay = Annotated[date, BeforeValidator(lambda period: _days(period)[0]), _PERIOD_SCHEMA]
LastDay = Annotated[date, BeforeValidator(lambda period: _days(period)[1]), _PERIOD_SCHEMA]
Conditions = Annotated[
    list[Annotated[str, Field(max_length=8192)]],
    Field(
        max_length=32,
        description="On items' metadata: `FIELD:VALUE`, `FIELD=A|B`, `FIELD!=A|B`, or `FIELD<=N` "
        "and the like, with a number or an ISO date.",
        examples=[["colour:red", "price<=50"]],
    ),
    AfterValidator(_valid_conditions),
]
Words = Annotated[str, Field(max_length=200), AfterValidator(_searchable)]
Folder = Annotated[str, Field(max_length=4096), AfterValidator(_absolute)]


class Filters(Question):
    folder: Folder | None = Field(None, description="An absolute path. Sub-folders count.")
    taken_from: FirstDay | None = Field(None, description="The first local day, month or year.")
    taken_to: LastDay | None = Field(None, description="The last one, which is included.")
    camera: Words | None = Field(None, description="A camera's whole name, or words of it.")
    place: Words | None = Field(
        None, description="A town, region or country, also by a local name."
    )
    near: Annotated[str, AfterValidator(_valid_position)] | None = Field(
        None, description="LATITUDE,LONGITUDE"
    )
    radius_km: float = Field(1, gt=0, le=20_100, description="Around `near`.")
    shape: Shape | None = None
    media: Media | None = None
    format: Annotated[str, Field(max_length=20), AfterValidator(_known_format)] | None = Field(
        None, description="By the file's bytes: JPEG, HEIF, RAW, PNG and so on."
    )
    words: Words | None = Field(
        None,
        description="In names, captions, keywords or metadata. `ann*` is a prefix.",
    )
    text: Words | None = Field(None, description="Words that the picture shows.")
    where: Conditions = Field([])

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.taken_from and self.taken_to and self.taken_from > self.taken_to:
            raise ValueError("taken_from is after taken_to")
        if self.radius_km != 1 and self.near is None:
            raise ValueError("radius_km needs a position in `near`")
        return self

    def as_filter(self, scope: Scope) -> Filter:
        """`scope` has `folder` and `where` already. `selection_for` applies those, and `text`."""
        return Filter(
            scope,
            taken_from=self.taken_from,
            taken_to=self.taken_to,
            camera=self.camera,
            place=self.place,
            near=(*_position(self.near), self.radius_km) if self.near else None,
            shape=self.shape,
            media=self.media,
            format=self.format,
            words=self.words,
        )


class Listing(Page, Filters):
    """Which results to give, whatever ranks them."""

    group_by: str | None = Field(
        None, min_length=1, max_length=100, description="One result for each value of this field."
    )
    only_matches: bool = Field(False, description="Stop where the photos stop matching.")
    min_score: float | None = Field(None, ge=-1, le=1, description="The lowest `score` to return.")
    order: Literal["newest", "oldest"] | None = Field(
        None, description="Of a search with no query. Photos with no date come last."
    )


class SentenceListing(Listing):
    """And how to read a search by one sentence."""

    plain: bool = Field(
        False, description="The sentence as typed against whole pictures, by the cosine alone."
    )
    literal: list[Annotated[str, Field(max_length=LONGEST_TEXT)]] = Field(
        [], max_length=32, description="Pieces of the sentence that are not to be read as facts."
    )


class TextSearch(SentenceListing):
    q: Sentence | None = Field(
        None,
        description="What the photo shows, in any language, and perhaps when, where or of whom it "
        "was taken. With none, newest first.",
    )


class PictureSearch(Listing):
    q: Sentence | None = Field(None, description="A sentence to fuse with the picture.")


class Term(Question):
    text: Sentence | None = None
    photo: str | None = Field(None, description="A photo's id, or a picture as a base64 data URL.")
    item: str | None = Field(None, description="An item's key, for its photo.")
    weight: float = Field(1, ge=-1000, le=1000, description="A negative one pushes away.")

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if [self.text, self.photo, self.item].count(None) != 2:
            raise ValueError("should have one of text, photo and item")
        return self


class ComposedSearch(SentenceListing):
    terms: list[Term] = Field(
        [],
        max_length=32,
        description="With none, newest first.",
        examples=[[{"text": "a beach"}, {"text": "people", "weight": -0.5}]],
    )


class BatchSearch(Question):
    searches: list[ComposedSearch] = Field(
        min_length=1,
        max_length=MOST_SEARCHES,
        examples=[[{"terms": [{"text": "red shoes"}], "k": 5}, {"terms": [{"text": "a lamp"}]}]],
    )

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if sum(len(search.terms) for search in self.searches) > 1024 or (
            sum(search.k for search in self.searches) > 25_600
        ):
            raise ValueError("is over the limit of 1,024 terms or 25,600 results. Split it")
        return self
