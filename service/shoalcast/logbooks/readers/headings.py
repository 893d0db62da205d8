"""What a column's header says: its role, its unit and its hemisphere."""

import re
from dataclasses import dataclass
from functools import lru_cache

from shoalcast.logbooks.readers import vocabulary
from shoalcast.logbooks.readers.cells import MAX_TEXT, Cell, normalised, sole, text_of, words_in
from shoalcast.logbooks.readers.vocabulary import END, FILLER, HEMISPHERES, HOURS, KILOGRAMS, MINUTES, SECONDS, START

# Camel case, and the initial of a genus: T. trachurus is not in tonnes.
_BREAKS = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[a-z]{3})(?=[A-Z]$)|\b[A-Z]\. ?(?=[a-z]{4})")
_GLUED = re.compile(
    r"^(?:start|stopp?|end|cent(?:er|re))(?=\w{3})|(?:beg|end)(?=lat|lon)|(?<=^lat|^lon)(?:deg|min|sec|dd|[dm])$"
    r"|(?:kgs?|lbs|tonnes)$|开始|開始|结束|終了|作业|公斤|千克|公?[吨噸]|トン"
)
_BRACKETS = re.compile(r"[(\[].*[)\]]|\b[dmy]{1,4}(?:[-./][dmy]{1,4}){2}\b|\bhh:mm\b")
_USUAL = vocabulary.ROLES.keys() | FILLER | KILOGRAMS.keys() | vocabulary.KINDS_OF_WEIGHT


@dataclass(frozen=True)
class Heading:
    text: str
    words: frozenset[str]
    role: str | None
    certainty: int
    """0 for a role's surest names."""
    stage: int
    """-1 at the start of a haul, 1 at its end, otherwise 0."""

    @property
    def kilograms(self) -> float | None:
        return sole({KILOGRAMS[word] for word in self.words & KILOGRAMS.keys()})

    @property
    def other_measure(self) -> bool:
        """Whether the column counts boxes, thousands of tonnes or anything else but a known weight."""
        return _other_measure(self.words)

    @property
    def unclear_unit(self) -> bool:
        """Whether it has two units, or something in brackets that may be a unit of which we know nothing."""
        inside = " ".join(_BRACKETS.findall(normalised(self.text)))
        unknown = set(words_in(inside)) - (_USUAL - {"fish"}) or re.search(r"[%$€£¥#]", inside)
        return not self.kilograms and bool(unknown or self.words & KILOGRAMS.keys())

    @property
    def subject(self) -> frozenset[str]:
        """The words that are not a logbook's usual ones, such as the name of a species."""
        return frozenset(word for word in self.words - _USUAL if len(word) > 1 or not word.isascii())

    @property
    def hours(self) -> float | None:
        if "varighet" in self.words and not self.words & HOURS.keys():
            return HOURS["min"]  # Norway's electronic logbook.
        if "hours" in name_key(self.text) and not self.words & HOURS.keys():
            return 1.0  # Run together with another word, as in towhours.
        return sole({HOURS[word] for word in self.words & HOURS.keys()})

    @property
    def is_duration(self) -> bool:
        return bool({*self.words, name_key(self.text)} & vocabulary.DURATIONS) or "time" in self.words

    @property
    def may_head_hemispheres(self) -> bool:
        return self.words <= vocabulary.SIDES | START | END | FILLER | HEMISPHERES.keys()

    def sign(self, axis: str, other_axis: "Heading") -> int:
        """-1 if the column counts southwards or westwards. The S of both lat_s and lon_s is no hemisphere."""
        own = self.words if other_axis == self else self.words - other_axis.words
        sides = {HEMISPHERES[word] for word in own & HEMISPHERES.keys()}
        explains_minus = self.words & {"negative", "neg", "minus"} or re.search(
            r"[(/,] ?-|- ?(for|=)", normalised(self.text)
        )
        return -1 if (axis, -1) in sides and (axis, 1) not in sides and not explains_minus else 1


def name_key(name: Cell) -> str:
    """Equal for names that differ only in case, accents, spacing or punctuation."""
    return "".join(words_in(normalised(name)))


@lru_cache(maxsize=4096)
def read_heading(cell: Cell) -> Heading:
    text = text_of(cell)[:MAX_TEXT]
    spaced = _GLUED.sub(r" \g<0> ", normalised(_BREAKS.sub(" ", text)))
    spaced = re.sub(r"'(?=\)?$)", " min", spaced.replace("°", " deg "))
    words = frozenset(words_in(spaced))
    role, certainty = _role([word for word in words_in(_BRACKETS.sub(" ", spaced)) if word not in START | END], words)
    return Heading(text, words, role, certainty, bool(words & END) - bool(words & START))


def _role(name: list[str], words: frozenset[str]) -> tuple[str | None, int]:
    role, certainty = _named_role(name) or _mentioned_role(words)
    if role in ("lat", "lon") and not words & vocabulary.DEGREES:
        role += " minutes" if words & MINUTES or name[1:2] in (["m"], ["mm"]) else " seconds" if words & SECONDS else ""
    elif role == "time" and words & {"tow", "fishing", *MINUTES} and not words & (START | END):
        return "effort" if words & HOURS.keys() else None, 1
    elif role == "catch":
        return None if words & vocabulary.NOT_A_CATCH else role, certainty + 2 * _other_measure(words)
    return role, certainty


def _named_role(name: list[str]) -> tuple[str, int] | None:
    core = [word for word in name if word not in FILLER]
    if role := vocabulary.ROLES.get("".join(name)) or vocabulary.ROLES.get("".join(core)):
        return role
    for units, roles in (
        (HEMISPHERES.keys() | MINUTES | SECONDS, ("lat", "lon")),
        (HOURS.keys(), ("effort", "time")),
        (KILOGRAMS.keys(), ("catch",)),
    ):
        role = vocabulary.ROLES.get("".join(word for word in core if word not in units))
        if role and role[0] in roles:
            return role
    return None


def _mentioned_role(words: frozenset[str]) -> tuple[str | None, int]:
    for role, (signs, exceptions) in vocabulary.MENTIONS.items():
        if words & signs:
            return None if words & exceptions else role, 3
    # A lone T is as likely to be a temperature.
    weighed = words & {"catch", "weight", "captura", *KILOGRAMS} and words - {"t", "g"}
    return ("catch", 1) if weighed else (None, 0)


def _other_measure(words: frozenset[str]) -> bool:
    counted = words & vocabulary.OTHER_MEASURES and not words & KILOGRAMS.keys()
    return bool(
        counted or words & vocabulary.MULTIPLES or (words & {"short", "long", "us"} and words & {"ton", "tons"})
    )
