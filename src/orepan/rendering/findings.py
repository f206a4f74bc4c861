"""What a reader should know first. Each face words the way out in its own terms."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from orepan._json import Custom, Json, to_json


@dataclass(frozen=True)
class Option:
    """Something that the user can set, by its name on the command line."""

    name: str
    value: str = ""


Face = Callable[[Option], str]


def command_line(option: Option) -> str:
    return f"--{option.name} {option.value}".rstrip()


def python(option: Option) -> str:
    """As a keyword of `orepan.mine` and its like."""
    if option.name == "set":
        key, _, value = option.value.partition("=")
        return f'settings={{"{key}": {value if value.isdecimal() else repr(value) if value else "..."}}}'
    if option.name == "step":
        return f'steps=["{option.value}"]'
    keyword = option.name.replace("-", "_")
    if not option.value or option.value.isupper():  # FILE is only a placeholder.
        return f"the keyword {keyword}"
    return f"{keyword}={option.value}" if option.value.isdecimal() else f'{keyword}="{option.value}"'


@dataclass(frozen=True)
class Finding(Custom):
    """`code` and `values` are for programs, and `parts` make its sentences."""

    code: str
    parts: tuple[str | Option, ...]
    warning: bool = False
    values: Mapping[str, object] = field(default_factory=dict)

    def worded(self, face: Face) -> str:
        return "".join(part if isinstance(part, str) else face(part) for part in self.parts)

    @property
    def text(self) -> str:
        return self.worded(command_line)

    def to_json(self) -> Json:
        return {"text": self.text, "warning": self.warning, "code": self.code, "values": to_json(self.values)}


def fact(code: str, *parts: str | Option, **values: object) -> Finding:
    return Finding(code, parts, False, values)


def warning(code: str, *parts: str | Option, **values: object) -> Finding:
    return Finding(code, parts, True, values)


def warnings_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: not finding.warning)
