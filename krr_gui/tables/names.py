"""Telling when two spellings mean one name or one category.

The Python export copies these functions, so they use only the standard library and each other.
"""

import unicodedata
from collections.abc import Sequence


def folded(text: str) -> str:
    """Text without what differs between typists: letter case, spacing, Unicode form and a closing full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def _places(known: Sequence[str], wanted: Sequence[str], loose: dict[str, str]) -> list[int | None]:
    """Each wanted text's place: spelled exactly, or else the only one that is `loose`ly the same."""
    exact = {text: place for place, text in enumerate(known)}
    alike: dict[str, int | None] = {}
    for place, text in enumerate(known):
        if text in loose:
            alike[loose[text]] = None if loose[text] in alike else place
    return [exact[text] if text in exact else alike.get(loose[text]) for text in wanted]


def find_names(names: Sequence[str], wanted: Sequence[str]) -> list[int | None]:
    """A name that is wanted as it stands is not offered for another."""
    return _places(names, wanted, {name: folded(name.replace("_", " ")) for name in set(names) ^ set(wanted)})


def find_levels(levels: Sequence[str], cells: Sequence[str]) -> list[int | None]:
    loose = {text: folded(text).removesuffix(".0") for text in {*levels, *cells}}
    truths = {"true": "1", "false": "0"}
    return _places(levels, cells, {text: truths.get(form, form) for text, form in loose.items()})
