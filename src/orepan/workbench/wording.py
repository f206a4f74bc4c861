"""The commands speak of options, classes and paths. Here the same is said of the screens' own fields."""

import html
import re
from functools import cache

from orepan.catalog.registry import catalog
from orepan.rendering.findings import Option

# For each place, from an option to its field there.
_PLACES = {
    "on the Data page": {
        "encoding": "Encoding",
        "separator": "Separator",
        "header": "Header",
        "decimal": "Decimal mark",
        "date-order": "Date order",
        "skip-rows": "Skip rows at the top",
        "skip-last": "Skip rows at the end",
        "sheet": "Sheet",
        "table": "Table",
        "missing": "Also missing",
        "not-missing": "Not missing",
        "keep-spellings": "Rare spellings",
        "target": "What to predict",
        "no-target": "What to predict",
        "task": "It holds",
        "group": "Group rows by",
        "time": "Order rows by",
        "type": "Columns",
        "use": "Columns",
        "ignore": "Columns",
    },
    "on the Model page": {
        "keep": "Keep",
        "max-loss": "Or lose at most",
        "for": "For the learner",
        "reducer": "Reducer",
        "repeats": "Ten folds, repeated",
        "clusters": "N clusters",
        "seed": "Seed",
    },
    "under Decide": {"positive": "Positive class", "miss-cost": "A miss costs"},
    "beside the run": {"test": "Score another file", "top": "Only the rows most at risk", "to": "The model as"},
}
_FIELDS = {option: (field, place) for place, fields in _PLACES.items() for option, field in fields.items()}
_VALUES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_HINT = re.compile(r" \(--[a-z -]+\d?\)")
_NAMED = re.compile(r"(?<!\S)--(?P<name>method|step|set) (?P<value>[a-z][\w=-]*)")
_OPTION = re.compile(
    rf"(?<!\S)--(?P<name>{'|'.join(_FIELDS)}|method|step|set)(?![\w-])(?:=| (?P<order>dmy|mdy|ymd)\b)?"
)
# Where a file lies in the project, and how a step reads it.
_STORED = re.compile(
    r"(?:(?<![^\s=\"'])(?:[A-Z]:)?[/\\][^\"'\n]*?[/\\])?files[/\\][0-9a-f]{12}[/\\]| reading=[^\s'\"]+"
)
_COMMANDS = {"`orepan prepare`": "the Prepare page", "`orepan mine`": "A run on the Model page"}
_CLASS = re.compile(r"(?<!['\w])[A-Z]\w*[A-Z]\w*\b")  # It may be one, if it has a second capital.
_TEXT_OF_PAGE = re.compile(r"<(script|style)\b.*?</\1>|<[^>]*>|(?P<text>[^<]+)", re.DOTALL)


def form_field(option: Option) -> str:
    """The workbench's face."""
    if option.name in _FIELDS:
        field, place = _FIELDS[option.name]
        return f"“{field}” {place}"
    kind = {"method": "the method", "set": "the setting", "step": "the step"}.get(option.name, option.name)
    return f"{kind} {option.value.removesuffix('=')}".rstrip() + " on the Prepare page" * (option.name == "step")


@cache
def _methods_by_class() -> dict[str, str]:
    return {
        type(template).__name__: method.name
        for method in reversed(catalog())
        for template in (method.estimator, method.for_task(False), method.for_task(True))
    }


def _method(found: re.Match[str]) -> str:
    unknown = "this model" if found[0].endswith(("Classifier", "Regressor")) else found[0]
    return _methods_by_class().get(found[0], unknown)


def _field(found: re.Match[str]) -> str:
    if found["name"] not in _FIELDS:
        return form_field(Option(found["name"]))
    value = f": {_VALUES[found['order']]}" if found["order"] else " " * found[0].endswith("=")
    return f"“{_FIELDS[found['name']][0]}”{value}"


def without_options(text: str) -> str:
    """Hints in brackets and paths go, options become fields, and classes become methods."""
    text = _STORED.sub("", _HINT.sub("", text))
    text = _NAMED.sub(lambda found: form_field(Option(found["name"], found["value"])), text)
    for command, page in _COMMANDS.items():
        text = text.replace(command, page)
    return _OPTION.sub(_field, text)


def sentence(text: str) -> str:
    """A refusal, with a capital unless it starts with the name of a setting, and with where its field is."""
    places = [_FIELDS[found["name"]][1] for found in _OPTION.finditer(text) if found["name"] in _FIELDS]
    text = _CLASS.sub(_method, without_options(text))
    text = re.sub(r"^[a-z](?=[a-z]* (?!must))", lambda first: first[0].upper(), text)
    return f"{text} That is {places[0]}." if places else text


def reworded(page: str) -> str:
    """A report whose text is `without_options`."""

    def text_of(found: re.Match[str]) -> str:
        text = found["text"]
        if not text or not any(sign in text for sign in ("--", "files", "`")):
            return found[0]
        return html.escape(without_options(html.unescape(text)))

    return _TEXT_OF_PAGE.sub(text_of, page)
