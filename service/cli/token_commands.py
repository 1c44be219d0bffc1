"""`likeness tokens`: make, list and revoke the tokens of a server's callers."""

import json
import os
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from service.cli.options import JsonOption, LibraryOption, open_library

if TYPE_CHECKING:
    from service.access.tokens import Token

app = Typer(help="Make, list and revoke tokens with a scope.", no_args_is_help=True)


@app.command()
def create(
    name: Annotated[str, Argument(help="To know it by in the list.")],
    access: Annotated[str, Option(metavar="search|write", help="What it may do.")] = "search",
    where: Annotated[
        list[str] | None,
        Option(metavar="CONDITION", help="Only items that meet it, as in tenant:a; repeat it."),
    ] = None,
    folder: Annotated[
        str | None, Option(metavar="DIR", help="This folder's photos, in place of the items.")
    ] = None,
    key_prefix: Annotated[str | None, Option(help="Only items whose keys start so.")] = None,
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Make a token and print it. It is shown only this once."""
    from service.access.tokens import STILL_OPEN, TokenRequest, create_token, list_tokens
    from service.console import say

    request = TokenRequest.model_validate(
        {
            "name": name,
            "access": access,
            "where": where or [],
            "folder": folder and os.path.abspath(os.path.expanduser(folder)),
            "key_prefix": key_prefix,
        }
    )
    with open_library(directory) as library:
        token = create_token(library, request)
        is_first = len(list_tokens(library).tokens) == 1
    say(f"Made {_as_text(token)}")
    if is_first:
        say(STILL_OPEN)
    print(token.model_dump_json() if as_json else token.token)


@app.command("list")
def list_all(as_json: JsonOption = False, directory: LibraryOption = None) -> None:
    """Each token's id, name and scope."""
    from service.access.tokens import list_tokens
    from service.console import plain

    with open_library(directory) as library:
        found = list_tokens(library)
    lines = [plain(_as_text(token)) for token in found.tokens] or ["The library has no tokens."]
    print(found.model_dump_json() if as_json else "\n".join(lines))


@app.command()
def revoke(
    token_id: Annotated[str, Argument(metavar="ID", help="From `likeness tokens list`.")],
    as_json: JsonOption = False,
    directory: LibraryOption = None,
) -> None:
    """Refuse a token from now on, also in a server that is running."""
    from service.access.tokens import revoke_token

    with open_library(directory) as library:
        revoke_token(library, token_id)
    print(json.dumps({"revoked": token_id}) if as_json else f"Revoked {token_id}.")


def _as_text(token: "Token") -> str:
    limits = [f"photos in {token.folder}" if token.folder else "items"]
    limits += [f"where {condition}" for condition in token.where]
    limits += [f"keys from {token.key_prefix}"] if token.key_prefix else []
    return f"{token.id}  {token.name}: may {token.access} {', '.join(limits)}"
