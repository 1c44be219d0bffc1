"""The names of months, seasons and holidays."""

from indexer.media import dates

ENGLISH_MONTHS = (
    "January February March April May June July August September October November December".split()
)

# Czech, Polish and Russian, beside the languages in which folders' names are read.
_MORE_MONTHS = (
    "leden/lednu únor/únoru březen/březnu duben/dubnu květen/květnu červen/červnu "
    "červenec/červenci srpen/srpnu září říjen/říjnu listopad/listopadu prosinec/prosinci",
    "styczeń/stycznia luty/lutego marzec/marca kwiecień/kwietnia maj czerwiec/czerwca lipiec/lipca "
    "sierpień/sierpnia wrzesień/września październik/października listopad/listopada "
    "grudzień/grudnia",
    "январь/января февраль/февраля март/марта апрель/апреля май/мая июнь/июня июль/июля "
    "август/августа сентябрь/сентября октябрь/октября ноябрь/ноября декабрь/декабря",
)

_WITHOUT_ACCENTS = {"marz": 3, "maerz": 3, "fevrier": 2, "aout": 8, "decembre": 12}

MONTHS = (dates.MONTHS | _WITHOUT_ACCENTS) | {
    name: number
    for language in _MORE_MONTHS
    for number, names in enumerate(language.split(), 1)
    for name in names.split("/")
}

SEASON_NAMES = {
    name: names.split()[0]
    for names in (
        "spring frühling printemps primavera",
        "summer sommer été verano verão zomer",
        "autumn fall herbst automne otoño autunno outono herfst",
        "winter hiver invierno inverno",
    )
    for name in names.split()
}

_CHRISTMAS = ((12, 24), (12, 25), (12, 26))
_NEW_YEAR = ((12, 31), (1, 1))

HOLIDAYS = {
    ("christmas", "eve"): ((12, 24),),
    ("christmas", "day"): ((12, 25),),
    ("christmas",): _CHRISTMAS,
    ("xmas",): _CHRISTMAS,
    ("weihnachten",): _CHRISTMAS,
    ("new", "year", "eve"): _NEW_YEAR,
    ("new", "years", "eve"): _NEW_YEAR,
    ("new", "year", "day"): ((1, 1),),
    ("new", "years", "day"): ((1, 1),),
    ("new", "year"): _NEW_YEAR,
    ("new", "years"): _NEW_YEAR,
    ("halloween",): ((10, 31),),
    ("valentine", "day"): ((2, 14),),
    ("valentines", "day"): ((2, 14),),
}
"""Months and days, by a name's tokens. A longer name comes before one that it starts with."""

CALENDAR_WORDS = frozenset((*MONTHS, *SEASON_NAMES, *(name[0] for name in HOLIDAYS)))
