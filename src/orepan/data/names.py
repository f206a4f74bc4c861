"""What a column's name says about its values."""

import re
from dataclasses import dataclass
from functools import lru_cache

from orepan.io.source import MOST_COLUMNS

_ID_WORDS = {"id", "uid", "uuid", "guid"}
_NUMBERING_WORDS = {*_ID_WORDS, "ids", "key", "no", "nr", "num", "number", "code", "ref", "index", "idx", "#"}
_CONTACTS = {"email", "mail", "iban", "phone", "ssn", "surname", "username", "mrn", "imei", "vin", "pid"}
_DOCUMENTS = {"order", "invoice", "row", "record", "case", "serial", "phone", "ssn", "ticket", "contract", "policy"}

# Who or what a table may have several rows for.
_PEOPLE = {
    "patient", "customer", "client", "user", "person", "participant", "respondent", "employee", "student", "pupil",
    "household", "donor", "borrower", "buyer", "seller", "volunteer", "worker", "individual", "player", "speaker",
    "driver", "author", "writer",
}  # fmt: skip
# These also name ordinary categories: a school subject, a kind of device.
_THINGS = {
    "subject", "member", "account", "device", "machine", "sensor", "vehicle", "animal", "mouse", "rat", "cow",
    "plant", "specimen", "session", "company", "firm", "supplier", "vendor",
}  # fmt: skip
_ABBREVIATIONS = {"cust": "customer", "subj": "subject", "pat": "patient", "emp": "employee", "acct": "account"}
_PLURALS = {"person": "people", "mouse": "mice", "company": "companies"}

# New rows come from the same places and kinds as the old ones.
_CATEGORIES = {
    "region", "state", "country", "county", "province", "district", "city", "town", "village", "municipality",
    "neighborhood", "neighbourhood", "borough", "area", "zone", "territory", "market", "location", "postcode",
    "postal", "zip", "zipcode", "store", "shop", "branch", "department", "dept", "division", "category", "type",
    "class", "kind", "segment", "channel", "sector", "industry", "occupation", "job", "language", "nationality",
    "currency", "brand", "make", "manufacturer", "model", "colour", "color", "genre", "species", "breed",
    "diagnosis", "status", "reason", "source", "product",
}  # fmt: skip

_MEASURE = re.compile(
    r"price|cost|amount|income|salary|revenue|sales|value|balance|profit|budget|population|count\b|total|size|bytes"
    r"|area|volume|weight|height|length|distance|\bage\b|dose|time|date|year|day|\bof\b"
)
_CALENDAR_WORDS = {"date", "datetime", "timestamp", "day", "week", "month", "quarter", "year", "period"}
_BIRTH_WORDS = {"birth", "birthday", "birthdate", "born", "dob"}

_ENTITIES = {word: word for word in sorted(_PEOPLE | _THINGS)} | _ABBREVIATIONS
_RUN_TOGETHER = re.compile(rf"({'|'.join([*_ENTITIES, *_DOCUMENTS])})(id|no|nr|num|number|code|name)")


@dataclass(frozen=True)
class Name:
    """A column's name as words in lower case: `PatientID`, `patientid` and `patient id` are the same."""

    words: tuple[str, ...]

    @classmethod
    @lru_cache(MOST_COLUMNS, typed=True)  # Every check asks of every column.
    def of(cls, text: object) -> "Name":
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(text)).lower()
        words: list[str] = []
        for word in re.findall(r"[^\W_]+|#", spaced):
            parts = _RUN_TOGETHER.fullmatch(word)
            words += parts.groups() if parts else [word]
        if len(words) == 2 and words[0] == "id":
            words.reverse()
        return cls(tuple(words or [""]))

    @property
    def says_id(self) -> bool:
        return self.words[-1] in _ID_WORDS

    @property
    def says_numbering(self) -> bool:
        """As `order_no`, `id_of_car` and `invoice` do."""
        alone = len(self.words) == 1 and self.words[0] in _DOCUMENTS
        return self.words[-1] in _NUMBERING_WORDS or self.words[0] == "id" or alone or self.entity is not None

    @property
    def says_contact(self) -> bool:
        return self.words[-1] in _CONTACTS

    @property
    def says_name(self) -> bool:
        return self.words[-1] == "name"

    @property
    def says_measure(self) -> bool:
        return _MEASURE.search(" ".join(self.words)) is not None

    @property
    def says_category(self) -> bool:
        return self._stem in _CATEGORIES

    @property
    def says_calendar(self) -> bool:
        return self._stem in _CALENDAR_WORDS or self.words[0] == "date"

    @property
    def says_birth(self) -> bool:
        return not _BIRTH_WORDS.isdisjoint(self.words)

    @property
    def says_person(self) -> bool:
        return self.entity in _PEOPLE

    @property
    def entity(self) -> str | None:
        """The word `patient` for `patient`, `pat_no` and `main_patient_id`; but none for `visits_per_patient`."""
        return _ENTITIES.get(self._stem) if self.has_suffix or len(self.words) == 1 else None

    @property
    def entities(self) -> str | None:
        return self.entity and _PLURALS.get(self.entity, f"{self.entity}s")

    @property
    def has_suffix(self) -> bool:
        return len(self.words) > 1 and (self.words[-1] in _NUMBERING_WORDS or self.says_name)

    @property
    def _stem(self) -> str:
        return self.words[-2] if self.has_suffix else self.words[-1]
