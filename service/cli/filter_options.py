"""The filters, as options that `search` and `duplicates` share."""

import functools
import inspect
import os
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "folder": (str, "DIR", "Only files inside it."),
    "taken_from": (str, "YYYY-MM-DD", "The first day."),
    "taken_to": (str, "YYYY-MM-DD", "The last day."),
    "camera": (str, "NAME", "A camera's whole name, or words of it."),
    "place": (str, "NAME", "A town, region or country."),
    "near": (str, "LAT,LON", "A position, in degrees."),
    "radius_km": (float, "KM", "Around --near. Default: 1."),
    "shape": (str, "SHAPE", "landscape, portrait, square or panorama."),
    "media": (str, "KIND", "photo or video."),
    "format": (str, "TYPE", "JPEG, HEIC, RAW, PNG and so on."),
    "words": (str, "WORDS", "In names, captions, keywords or metadata."),
    "text": (str, "WORDS", "That the picture shows."),
    "where": (list[str], "CONDITION", "FIELD:VALUE, 'FIELD=A|B' or 'FIELD<=N'; repeat it."),
}


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command an option for each filter. Those that are used come as its `filters`."""

    @functools.wraps(command)
    def filtered(**options: Any) -> None:
        given = {name: value for name in _OPTIONS if (value := options.pop(name)) not in (None, [])}
        if given.get("folder"):
            given["folder"] = os.path.abspath(os.path.expanduser(given["folder"]))
        command(filters=given, **options)

    own = [
        parameter
        for parameter in inspect.signature(command).parameters.values()
        if parameter.name != "filters"
    ]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                kind | None,
                Option(
                    f"--{name.replace('_', '-')}",
                    metavar=metavar,
                    help=about,
                    rich_help_panel="Filters",
                ),
            ],
        )
        for name, (kind, metavar, about) in _OPTIONS.items()
    ]
    filtered.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    filtered.__annotations__ = {
        parameter.name: parameter.annotation for parameter in (*own, *added)
    }
    return filtered
