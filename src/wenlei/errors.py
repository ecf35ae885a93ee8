"""The one error that a user's mistake raises, and help in wording it."""

from collections.abc import Sequence


class WenleiError(ValueError):
    """Bad input. The message names the cause and what to do about it."""


class MissingExtra(WenleiError):
    pass


def listed(names: Sequence[str]) -> str:
    """Names in quotes, for a message."""
    return ", ".join(f'"{name[:40]}"' for name in names[:20]) + (", …" if len(names) > 20 else "")
