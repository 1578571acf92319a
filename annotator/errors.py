"""The errors that are the user's to mend, and that the command shows without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, store or variant cannot be used. The message is written for the user."""


class LineError(InputError):
    """A fault in one line of a chunk, whose place in the file is not yet known."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line

    def after(self, lines_before: int) -> InputError:
        """Gives the same error with its line's number in the whole file."""
        return InputError(f"line {lines_before + self.line + 1}: {self}")


@contextmanager
def within(place: object) -> Iterator[None]:
    """Puts a file's or a line's name before the message of an error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
