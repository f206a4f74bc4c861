"""Split a numpydoc docstring into its parts. numpydoc's own parser would bring Sphinx with it."""

import inspect
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_KNOWN_HEADINGS = {"Parameters", "Attributes", "Returns", "Examples"}
_ITEM = re.compile(r"^(\S.*)\n?((?: .*\n?)*)", re.MULTILINE)  # a line, and the indented ones under it


@dataclass(frozen=True)
class Item:
    """A parameter, an attribute or a returned value."""

    type: str
    meaning: str


@dataclass(frozen=True)
class Docstring:
    text: str  # all that comes before the first section
    parameters: dict[str, Item]
    attributes: dict[str, Item]
    returns: list[Item]
    example: str

    @property
    def summary(self) -> str:
        """The first paragraph, on one line."""
        return " ".join(self.text.partition("\n\n")[0].split())


@cache
def docstring_of(value: Any) -> Docstring:
    """Its own docstring: one that a class or a method inherits does not count."""
    text, *rest = _HEADING.split(inspect.cleandoc(value.__doc__ or ""))
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    if unknown := sections.keys() - _KNOWN_HEADINGS:
        raise ValueError(f"The reference would leave out these sections of {value}: {sorted(unknown)}.")
    # A short docstring may end in an example that has no heading.
    text, prompt, example = text.partition(">>> ")
    return Docstring(
        text=text.strip(),
        parameters=_named_items(sections.get("Parameters", "")),
        attributes=_named_items(sections.get("Attributes", "")),
        returns=[Item(kind, _one_line(meaning)) for kind, meaning in _ITEM.findall(sections.get("Returns", ""))],
        example=sections.get("Examples", prompt + example).strip(),
    )


def _named_items(section: str) -> dict[str, Item]:
    """One entry may name several, as in `low, high : float`."""
    items = {}
    for heading, meaning in _ITEM.findall(section):
        names, _, kind = heading.partition(" : ")
        for name in names.split(", "):
            items[name] = Item(kind, _one_line(meaning))
    return items


def _one_line(text: str) -> str:
    return " ".join(text.split())
