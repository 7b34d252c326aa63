"""Exceptions and warnings."""

import inspect
import warnings


class Error(Exception):
    """The base of Retake's exceptions. A file that cannot be read or written raises `OSError`."""


class InvalidError(Error, ValueError):
    """An argument, a value, a schema or an input cannot be used."""


class OutOfRangeError(InvalidError):
    """A time or a tick lies outside the replay."""


class LimitError(Error):
    """Something is past one of the limits, which `limits=` changes."""


class DamagedError(Error):
    """The part of a replay that was asked for cannot be read."""


class UnsupportedError(Error):
    """A replay needs a newer version of Retake."""


class ServerError(Error, OSError):
    """A server cannot be reached, or will not give the replay."""


class ReplayWarning(UserWarning):
    """Something is amiss, as when a replay is unfinished or damaged, and the work went on."""


_BY_KIND: dict[str, type[Exception]] = {
    "OutOfRange": OutOfRangeError,
    "Limit": LimitError,
    "Damaged": DamagedError,
    "Unsupported": UnsupportedError,
    "Io": OSError,
    **dict.fromkeys(["Invalid", "Schema", "NotAReplay"], InvalidError),
    **dict.fromkeys(["Unavailable", "Denied", "NotFound", "NotReleased", "Refused"], ServerError),
}


def from_native(kind: str, message: str, errno: int | None) -> Exception:
    """The exception for an error of the native module."""
    if kind == "Io" and errno is not None:
        # By its number, this becomes a subclass such as `FileNotFoundError`.
        return OSError(errno, message.removesuffix(f" (os error {errno})"))
    return _BY_KIND.get(kind, Error)(message)


def warn(message: str) -> None:
    """Give a `ReplayWarning` at the line that called into this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ReplayWarning, stacklevel=level)
