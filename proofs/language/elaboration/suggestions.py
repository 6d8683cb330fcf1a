"""Error messages for names that are not declared, with a suggested correction."""

import re
from collections.abc import Collection

from oddsproof.proofs.language.syntax import BUILTIN_FUNCTIONS

_SYNONYMS = {
    "sigmoid": "logistic",
    "sigma": "logistic",
    "expit": "logistic",
    "pr": "P",
    "prob": "P",
    "p": "P",
    "n": "N",
    "count": "N",
    "d": "diff",
    "derivative": "diff",
}
_MAX_SPLIT_LENGTH = 20


def describe_undeclared_name(name: str, known: Collection[str], keyword: str) -> str:
    """`known` has the names of the same kind, which `keyword` declares."""
    separator = " & " if keyword == "events" else " * "
    if name in ("e", "N") and keyword == "real":
        advice = "write exp(1) for Euler's number" if name == "e" else "the total is N()"
    elif keyword == "events" and name.removesuffix("'") in known:
        advice = f"did you mean `~{name[:-1]}`?"
    elif len(name) < _MAX_SPLIT_LENGTH and (parts := _split_name(name, known)):
        advice = f"did you mean `{separator.join(parts)}`?"
    elif closest := _find_closest_name(name, known):
        advice = f"did you mean `{closest}`?"
    else:
        advice = f"declare it above this line, as in `{keyword} {name}`"
    return f"`{name}` is not declared; {advice}"


def describe_unknown_function(name: str, defined: Collection[str]) -> str:
    if match := re.fullmatch(r"log_?(\d+)", name):
        return f"there is no function `{name}`; write ln(x) / ln({match[1]})"
    known = [*defined, *BUILTIN_FUNCTIONS, "if", "sum", "prod", "limit", "diff", "P", "N"]
    if closest := _SYNONYMS.get(name.lower()) or _find_closest_name(name, known):
        return f"there is no function `{name}`; did you mean `{closest}`?"
    return f"there is no function `{name}`; the functions are {', '.join(known)}"


def _find_closest_name(name: str, known: Collection[str]) -> str | None:
    from difflib import get_close_matches

    by_lowercase = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(name.lower()[:100], by_lowercase, n=1)
    return by_lowercase[matches[0]] if matches else None


def _split_name(name: str, known: Collection[str]) -> list[str] | None:
    """Return the known names whose concatenation is `name`, or None."""
    for prefix in known:
        if name == prefix:
            return [prefix]
        if name.startswith(prefix) and (rest := _split_name(name[len(prefix) :], known)):
            return [prefix, *rest]
    return None
