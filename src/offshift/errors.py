"""The error that users see without a traceback."""


class InputError(ValueError):
    """A file, setting or argument cannot be used. The message names it and the fix."""
