"""Errors whose message is written for the user: what happened, to what, and what to do next."""


class LikenessError(Exception):
    """A request that cannot be met as it stands."""


class NotFoundError(LikenessError):
    """The library does not have what was asked for."""


class UnavailableError(LikenessError):
    """The same request may work later."""


class UnknownWordsError(LikenessError):
    """An encoder knows none of a sentence's words."""


class UndecodableError(LikenessError):
    """A file's bytes hold no picture that we can read."""


class DecoderFailedError(UnavailableError):
    """A decoder was killed, or ran out of time or memory. That says nothing about the file."""


class ConsentMissingError(LikenessError):
    """This would send a file to a hosted encoder, which the user has not allowed."""


class MissingExtraError(LikenessError):
    """This needs packages that the default install leaves out."""


def missing_extra(name: str, what: str = "This") -> MissingExtraError:
    return MissingExtraError(
        f"{what} needs the {name} extra. In Likeness's checkout, with its environment's pip, run: "
        f"pip install '.[{name}]'"
    )
