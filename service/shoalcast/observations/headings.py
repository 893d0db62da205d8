"""What a column's header says: its role, its unit and its hemisphere."""

import re
from dataclasses import dataclass
from functools import lru_cache

from shoalcast.observations.cells import plain, without_accents
from shoalcast.observations.numbers import HOURS, KILOGRAMS
from shoalcast.observations.positions import HEMISPHERES
from shoalcast.observations.tables import Cell, text_of


def _words(text: str) -> frozenset[str]:
    return frozenset(without_accents(text).split())


# Without spaces. Each role has its groups of names, the surest group first.
_NAMES = {
    "date": (
        "date dato datum fecha 日期 日付 年月日 操業日 漁獲日 操業年月日 fishingday catchdate fangstdato fechacaptura",
        "datetime dateandtime timestamp tidspunkt fechahora fechayhora dateheure 日時 日期时间 logdate activitydate",
    ),
    "time": ("time timeofday klokkeslett tid hora heure 时间 時間 時刻", "hour"),
    "year": ("year yr yyyy år año année 年 年份",),
    "month": ("month mon mm måned mes mois 月 月份",),
    "day": ("day dd dayofmonth dag día jour 日",),
    "lat": ("lat latitude latitud bredde breddegrad 纬度 緯度 北纬 北緯 南纬 南緯", "y"),
    "lon": ("lon long lng longitude longitud lengdegrad 经度 経度 經度 东经 東経 東經 西经 西経 西經", "lengde", "x"),
    "position": ("position pos posisjon posición coordinates latlon latlong 位置 经纬度",),
    "catch": (
        "catch catches catchweight weight wt liveweight roundweight greenweight landings landed landedweight retained "
        "rundvekt fangst vekt captura capturas peso capture captures prise prises poids "
        "渔获量 渔获 产量 捕捞量 重量 漁獲量 漁獲 產量 水揚量 水揚げ量",
        "quantity qty kvantum cantidad quantité",
    ),
    "unit": ("unit units catchunit weightunit uom enhet unidad unité 单位 単位",),
    "vessel": (
        "vessel vesselname boat boatname ship shipname fartøy fartøynavn buque barco embarcación nombrebuque navire "
        "bateau nomnavire 船名 渔船 漁船 渔船名称 漁船名",
        "vesselid vesselcode vesselno vesselnumber boatid boatno shipid callsign radiokallesignal mmsi imo cfr 船号",
    ),
    "effort": (
        "effort innsats esfuerzo 努力量",
        "duration hoursfished fishinghours towhours soaktime soakhours hours varighet duración durée 时长",
    ),
    "species": (
        "species speciescode speciesname speciesid faocode faospecies commonname scientificname taxon fish spp art "
        "artfao artfdir especie especies espèce espèces 鱼种 品种 种类 魚種 魚種名",
    ),
}
_ROLES = {
    name: (role, rank) for role, groups in _NAMES.items() for rank, names in enumerate(groups) for name in _words(names)
}
_START = _words("start begin beg set setting shot shoot inicio inicial début 开始 開始")
_END = _words("end stop stopp slutt finish hauling fin final 结束 終了")
_FILLER = _words(
    "of in de del du en the fishing haul tow operation lance pesca pêche 作业 utc gmt local decimal dec deg degree "
    "degrees grados degrés dd ddm dms wgs 84 gps position posisjon metric est"
)
_NOT_A_CATCH = _words(
    "bycatch discard discards discarded fuel bait ice price value cpue tonnage gross quota id area zone method "
    "type time h hr hour hook hooks km temp water surface air"
)
_COUNTS = _words(
    "box boxes crates baskets cajas caisses kasser no number numbers count pcs pieces individuals 箱 尾 斤"
)
_MULTIPLES = _words("thousand thousands 00 000 100 1000 万 千")
# A longer header that merely contains one of the first words has the role too, unless it contains one of the second.
_MENTIONS = {
    "date": (_words("date fecha dato"), _words("trip landing landed departure return arrival report created sale")),
    "lat": (_words("lat latitude latitud"), _words("port home")),
    "lon": (_words("lon longitude longitud"), _words("port home")),
    "species": (_words("species especie espèce"), _words("target main other bycatch count number kg weight")),
}
_MINUTES, _SECONDS = _words("min mins minute minutes minutos 分"), _words("sec secs seconds 秒")
_SIDE_WORDS = _words("hem hemi hemisphere hemisferio dir direction sign ref ns ew lat latitude lon long longitude")
_GLUED = re.compile(r"^(?:start|stopp?|end)(?=\w{3})|(?:kgs?|lbs)$|开始|開始|结束|終了|作业|公斤|千克|公?[吨噸]|トン")
_BRACKETS = re.compile(r"[(\[].*[)\]]|\b[dmy]{1,4}(?:[-./][dmy]{1,4}){2}\b|\bhh:mm\b")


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
        return _only({KILOGRAMS[word] for word in self.words & KILOGRAMS.keys()})

    @property
    def other_measure(self) -> bool:
        """Whether the column counts boxes, thousands of tonnes or anything else but a known weight."""
        return _other_measure(self.words)

    @property
    def hours(self) -> float | None:
        if "varighet" in self.words and not self.words & HOURS.keys():
            return HOURS["min"]  # Norway's electronic logbook.
        return _only({HOURS[word] for word in self.words & HOURS.keys()})

    @property
    def sign(self) -> int:
        """-1 if the column counts southwards or westwards."""
        signs = {HEMISPHERES[word][1] for word in self.words & HEMISPHERES.keys()}
        return -1 if signs == {-1} and not self.words & {"negative", "neg", "minus"} else 1

    @property
    def has_minutes_after_point(self) -> bool:
        """As in 'Lat (DD.MM)', where 41.30 is 41°30'."""
        return bool(re.search(r"dd[.,]mm+\b", self.text, re.IGNORECASE))

    @property
    def may_head_hemispheres(self) -> bool:
        return self.words <= _SIDE_WORDS | _START | _END | _FILLER | HEMISPHERES.keys()


def name_key(name: Cell) -> str:
    """Equal for names that differ only in case, accents, spacing or punctuation."""
    return "".join(_split(plain(name)))


@lru_cache(maxsize=4096)
def read_heading(cell: Cell) -> Heading:
    text = text_of(cell)
    spaced = _GLUED.sub(r" \g<0> ", plain(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[a-z]{3})(?=[A-Z]$)", " ", text)))
    spaced = re.sub(r"'(?=\)?$)", " min", spaced.replace("°", " deg "))
    words = frozenset(_split(spaced))
    role, certainty = _role([word for word in _split(_BRACKETS.sub(" ", spaced)) if word not in _START | _END], words)
    return Heading(text, words, role, certainty, bool(words & _END) - bool(words & _START))


def _split(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", without_accents(text))


def _role(name: list[str], words: frozenset[str]) -> tuple[str | None, int]:
    role, certainty = _named_role(name) or _mentioned_role(words)
    if role in ("lat", "lon") and not words & {"deg", "degree", "degrees", "dd"}:
        role += " minutes" if words & _MINUTES else " seconds" if words & _SECONDS else ""
    elif role == "time" and words & {"tow", "fishing", *_MINUTES} and not words & (_START | _END):
        return "effort" if words & HOURS.keys() else None, 1
    elif role == "catch":
        return None if words & _NOT_A_CATCH else role, certainty + 2 * bool(_other_measure(words))
    return role, certainty


def _named_role(name: list[str]) -> tuple[str, int] | None:
    core = [word for word in name if word not in _FILLER]
    if known := _ROLES.get("".join(name)) or _ROLES.get("".join(core)):
        return known
    for units, roles in (
        (HEMISPHERES.keys() | _MINUTES | _SECONDS, ("lat", "lon")),
        (HOURS.keys(), ("effort", "time")),
        (KILOGRAMS.keys(), ("catch",)),
    ):
        known = _ROLES.get("".join(word for word in core if word not in units))
        if known and known[0] in roles:
            return known
    return None


def _mentioned_role(words: frozenset[str]) -> tuple[str | None, int]:
    for role, (signs, exceptions) in _MENTIONS.items():
        if words & signs:
            return None if words & exceptions else role, 3
    # A lone T is as likely to be a temperature.
    weighed = words & {"catch", "weight", "captura", *KILOGRAMS} and words - {"t", "g"}
    return ("catch", 1) if weighed else (None, 0)


def _other_measure(words: frozenset[str]) -> bool:
    counted = words & _COUNTS and not words & KILOGRAMS.keys()
    return bool(counted or words & _MULTIPLES or (words & {"short", "long", "us"} and words & {"ton", "tons"}))


def _only(sizes: set[float]) -> float | None:
    return sizes.pop() if len(sizes) == 1 else None
