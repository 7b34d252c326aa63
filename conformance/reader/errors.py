"""What stops a reader."""

# The default limits in docs/cli.md.
LIMITS = {"entities": 1 << 22, "events": 1 << 20, "depth": 32, "value_bytes": 64 << 20}


class Refused(Exception):
    """The file cannot be read."""


class CutShort(Refused):
    """Some bytes end too soon. That is no fault in the last record of an unfinished file."""


def require(condition: object, cause: str) -> None:
    if not condition:
        raise Refused(cause)


def limit(amount: int, name: str) -> int:
    """Checks a size that the file claims, before anything of that size is made."""
    require(amount <= LIMITS[name], f"the replay exceeds the limit `{name}`")
    return amount
