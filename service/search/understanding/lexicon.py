"""The kinds of words that the parser tells apart. All are in lower case."""

import gzip
from functools import cache, lru_cache
from pathlib import Path


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


ARTICLES = _words(
    "a an the some this that his her their its two three several "
    "ein eine einem einen einer eines der die das dem den des un une le la les el los las um uma"
)
PLACE_PREPOSITIONS = _words("in at from near around outside aus bei nach à au en em")
DATE_PREPOSITIONS = _words("in at on from during of around over for im am vom en em de")
NEGATIONS = _words("not without w/o no neither except excluding isn't aren't")
CONJUNCTIONS = _words("and or nor & +")
FOREIGN_FUNCTION_WORDS = _words(
    "ein eine einem einen einer eines der das dem den des und mit im auf vor von zu zum zur über "
    "unter durch für ist sind sich aus bei nach vom beim "
    "un une le les du et avec dans sur sous à au aux en el los las y con una del por um uma em com "
    "il di che een het met na se ve"
)
PREPOSITIONS = PLACE_PREPOSITIONS | _words(
    "on of to by with for during over under into onto through across along behind beside between "
    "against above below inside next off up down out towards toward while as than"
)
FILLERS = _words(
    "photo photos picture pictures pic pics image images photograph photographs foto fotos taken "
    "show find me my our all any everything anything"
)
"""They ask for photos, and say nothing of what is in them."""

TAKING = _words("shot captured snapped photographed filmed recorded dated")
TRIPS = _words(
    "trip trips holiday holidays vacation vacations visit visiting travel travels urlaub"
)

FUNCTION_WORDS = (
    ARTICLES
    | PREPOSITIONS
    | NEGATIONS
    | CONJUNCTIONS
    | FOREIGN_FUNCTION_WORDS
    | FILLERS
    | _words("but is are was were be has have it he she they we i us who which where when am de")
)
COLOURS = _words(
    "black white red green blue yellow orange pink purple brown grey gray gold silver navy olive "
    "burgundy magenta lavender cream coral"
)
NAMED_AFTER_PLACES = _words(
    "terrier terriers retriever retrievers shepherd spaniel hound puppy puppies goose geese pig "
    "pigs sprouts nut nuts duck flag map shirt jersey cap hat style"
)
"""After a place's name, one of these makes it part of a thing's: `Brussels sprouts`."""

# The dictionary is behind on some things that people photograph, and lists some names as words.
_ALSO_ORDINARY = _words(
    "frisbee snowboarder snowboarders wetsuit cellphone closeup shirtless jeep tutu dalmatian "
    "corgi poodle schnauzer cheddar cola thermos firetruck lawnmower seagulls suv tv cafe "
    "emoji meme screenshot screenshots wifi ramen colour colours colourful harbour "
    "theatre centre tyre aeroplane jewellery pyjamas moustache neighbour favourite"
)
_NAMES_ABOVE_ALL = _words("canon maria peter")


@lru_cache(4096)
def is_ordinary(word: str) -> bool:
    """Whether it is an everyday English word, as `turkey` is and `portugal` is not."""
    if word in _NAMES_ABOVE_ALL:
        return False
    return word in FUNCTION_WORDS or word in _ALSO_ORDINARY or f"\n{word}\n" in _dictionary()


@cache
def _dictionary() -> str:
    """Searched as one string: making a set of it would cost a command's start 10 ms."""
    return gzip.decompress(Path(__file__).with_name("english_words.gz").read_bytes()).decode()
