"""Refusals name the command line's options, and findings any `Option`. Here the way out is a field of a form."""

import re

from orepan.rendering.findings import Option, command_line

_FIELDS = {
    "encoding": "Encoding",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "date-order": "Date order",
    "skip-rows": "Skip rows at the top",
    "skip-last": "Skip rows at the end",
    "sheet": "Sheet of a workbook",
    "table": "Table of a database",
    "missing": "Also missing",
    "target": "Target",
    "task": "It holds",
    "group": "Group rows by",
    "time": "Order rows by",
    "type": "Columns",
    "use": "Columns",
    "ignore": "Columns",
}
_OPTION = re.compile(rf"(?<= )--({'|'.join(_FIELDS)})(?![\w-])=?")


def form_field(option: Option) -> str:
    """The workbench's face."""
    if option.name in _FIELDS:
        return f"“{_FIELDS[option.name]}” on the Data page"
    elsewhere = {
        "method": f"the method {option.value}",
        "set": f"the setting {option.value.removesuffix('=')}",
        "step": f"the step {option.value} on the Prepare page",
        "miss-cost": "the setting class_weight",
        "clusters": "the setting n_clusters",
    }
    return elsewhere.get(option.name, command_line(option))


def without_options(text: str) -> str:
    """Hints in brackets go, and other options become fields of the Data page."""
    text = re.sub(r" \(--[a-z -]+\d?\)", "", text)
    return _OPTION.sub(lambda found: f"“{_FIELDS[found[1]]}”" + " " * found[0].endswith("="), text)


def sentence(text: str) -> str:
    """A refusal, with a capital unless it starts with the name of a setting."""
    text = re.sub(r"^[a-z](?=[a-z]* (?!must))", lambda first: first[0].upper(), text)
    return without_options(text) + " That is on the Data page." * bool(_OPTION.search(text))
