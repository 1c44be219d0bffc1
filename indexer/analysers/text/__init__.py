"""Reads the words in pictures."""


def read_text(path: str, threads: int) -> list[tuple[str, tuple[float, float, float, float]]]:
    """A decoder's task: each line with its box.

    It is here so that the caller imports no OpenCV, and the decoder nothing of the library.
    """
    from indexer.analysers.text.page_reading import read_lines

    return [(line.text, line.box) for line in read_lines(path, threads)]
