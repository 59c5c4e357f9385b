"""The error that users see without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, setting or argument cannot be used. The message names it and the fix."""


class NotApplicable(InputError):
    """A method does not apply to this kind of world or data. A study notes it, and goes on."""


@contextmanager
def naming(key: str) -> Iterator[None]:
    """Say which key of the config an InputError is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
