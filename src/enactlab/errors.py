"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class EnactlabError(ValueError):
    """A problem that the user can mend. The command line prints its message and no traceback."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the choice closest to `word`, or lists the choices."""
    known = list(choices)
    if close := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There are none to choose from."
