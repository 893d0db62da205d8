"""The words of logbooks, in the languages of the main fishing fleets. All are in lower case, without accents."""

from collections import defaultdict

from shoalcast.core.text import without_accents


def words(text: str) -> frozenset[str]:
    return frozenset(without_accents(text).split())


def _months(*languages: str) -> dict[str, int]:
    """With every abbreviation that can mean only one month."""
    meanings = defaultdict(set)
    for names in languages:
        for number, name in enumerate(without_accents(names).split(), 1):
            for length in range(3, 11):
                meanings[name[:length]].add(number)
    return {name: numbers.pop() for name, numbers in meanings.items() if len(numbers) == 1}


MONTHS = _months(
    "january february march april may june july august september october november december",
    "januar februar mars april mai juni juli august september oktober november desember",
    "januari februari marts april maj juni juli augusti september oktober november december",
    "jänner februar märz april mai juni juli august september oktober november dezember",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
) | {"mrt": 3, "mrz": 3}

KILOGRAMS = {
    name: size
    for size, names in {
        1.0: "kg kgs kgm kilo kilos kilogram kilograms kilogramm kilogramme kilogrammes kilogramos кг 公斤 千克 キロ",
        1000.0: "t mt tn tm tne ton tons tonne tonnes tonn tonnen tonelada toneladas tonnellate т тонн тонны "
        "吨 噸 公吨 公噸 トン 톤",
        0.45359237: "lb lbs pound pounds libras livres",
        0.001: "g gram grams gramme grammes gramos 克",
    }.items()
    for name in words(names)
}
HOURS = {
    name: size
    for size, names in {
        1.0: "h hr hrs hour hours timer horas heures std stunden uren ore ч 小时 小時",
        1 / 60: "min mins minute minutes minutter minutos minuten minuti мин 分钟 分",
        1 / 3600: "sec secs seconds",
        24.0: "day days dager dias jours tage dagen giorni",
    }.items()
    for name in words(names)
}
_DURATIONS = "duration soaktime varighet dauer duur duración duração durée durata 时长"
DURATIONS = words(_DURATIONS)
HEMISPHERES = {
    name: (axis, sign)
    for axis, sign, names in (
        ("lat", 1, "n north nord norte noord nb 北 北纬 北緯"),
        ("lat", -1, "s z south sør süd sud sur sul zuid ю 南 南纬 南緯"),
        ("lon", 1, "e ø east øst ost oost ol est este leste 东 東 东经 東経 東經"),
        ("lon", -1, "w v o west vest ouest oeste ovest wl з 西 西经 西経 西經"),
    )
    for name in words(names)
}
O_IS_EAST = words("datum breite breitengrad länge längengrad breedte breedtegraad lengte lengtegraad")
"""Headers in a language whose O is Ost or oost, and not oeste or ouest."""

# Without spaces. Each role has its groups of names, the surest group first.
_NAMES = {
    "date": (
        "date dato fecha дата 日期 日付 年月日 操業日 漁獲日 操業年月日 일자 날짜 조업일자 fishingday catchdate "
        "fangstdato fangdatum fechacaptura",
        "datum datetime dateandtime timestamp tidspunkt fechahora fechayhora dateheure 日時 日期时间 logdate "
        "activitydate",
        "data",
    ),
    "time": ("time timeofday klokkeslett tid uhrzeit zeit tijd hora heure ora время 时间 時間 時刻 시간", "hour"),
    "year": ("year yr yy yyyy år jahr jaar año anno année год 年 年份",),
    "month": ("month mon mm måned monat maand mes mese mois месяц 月 月份",),
    "day": ("day dd dayofmonth dag tag día giorno jour день 日",),
    "lat": (
        "lat latitude latitud latitudine bredde breddegrad breite breitengrad breedte breedtegraad широта "
        "纬度 緯度 北纬 北緯 南纬 南緯 위도",
        "y",
    ),
    "lon": (
        "lon long lng longitude longitud longitudine lengdegrad längengrad lengtegraad долгота "
        "经度 経度 經度 东经 東経 東經 西经 西経 西經 경도",
        "lengde længde länge lengte",
        "x",
    ),
    "position": (
        "position pos posisjon posición posição posizione positie coordinates latlon latlong lonlat longlat geometry "
        "wkt координаты 位置 经纬度",
    ),
    "catch": (
        "catch catches catchweight weight wt liveweight roundweight greenweight landings landed landedweight retained "
        "rundvekt fangst vekt vægt vikt fang fangmenge gewicht vangst captura capturas peso capture captures prise "
        "prises poids cattura catture улов вылов вес "
        "渔获量 渔获 产量 捕捞量 重量 漁獲量 漁獲 產量 水揚量 水揚げ量 어획량",
        "quantity qty kvantum menge cantidad quantidade quantité quantità",
    ),
    "unit": ("unit units catchunit weightunit uom enhet einheit eenheid unidad unidade unité unità 单位 単位 단위",),
    "vessel": (
        "vessel vesselname boat boatname ship shipname fartøy fartøynavn fartøj fartyg schiff fahrzeug kutter schip "
        "vaartuig buque barco embarcación embarcação navio nombrebuque navire bateau nomnavire peschereccio "
        "imbarcazione судно 船名 渔船 漁船 渔船名称 漁船名 선명",
        "vesselid vesselcode vesselno vesselnumber boatid boatno shipid callsign radiokallesignal mmsi imo cfr 船号",
    ),
    "effort": (
        "effort innsats aufwand esfuerzo esforço sforzo 努力量",
        f"hoursfished fishinghours towhours soakhours hours {_DURATIONS}",
    ),
    "species": (
        "species speciescode speciesname speciesid faocode faospecies commonname comname scientificname sciname taxon "
        "fish sp spp spcode sppcode svspp asfis aphiaid art artfao artfdir fiskeslag fischart soort vissoort especie "
        "especies espèce espèces specie вид 鱼种 品种 种类 魚種 魚種名 어종",
    ),
}
ROLES = {
    name: (role, rank) for role, groups in _NAMES.items() for rank, names in enumerate(groups) for name in words(names)
}
# A longer header that merely contains one of the first words has the role too, unless it contains one of the second.
MENTIONS = {
    "date": (words("date fecha dato datum"), words("trip landing landed departure return arrival report created sale")),
    "lat": (words("lat latitude latitud широта"), words("port home max")),
    "lon": (words("lon longitude longitud долгота"), words("port home max")),
    "species": (words("species especie espèce"), words("target main other bycatch count number kg weight")),
}
START = words("start begin beg set setting shot shoot inicio inicial inizio anfang début 开始 開始")
END = words("end stop stopp slutt finish hauling fin final fim fine ende eind 结束 終了")
FILLER = words(
    "of in de del du en the fishing haul tow operation lance pesca pêche 作业 utc gmt local decimal dec deg degree "
    "degrees grad grados degrés d dd ddd ddm dms wgs 84 gps position posisjon metric est center centre"
)
DEGREES = words("deg degree degrees grad grados degrés dd ddd")
MINUTES = words("min mins minute minutes minuten minutos мин 分")
SECONDS = words("sec secs seconds 秒")
SIDES = words("hem hemi hemisphere hemisferio dir direction sign ref ns ew lat latitude lon long longitude")
NOT_A_CATCH = words(
    "bycatch discard discards discarded released descarte descartes rejets utkast fuel bait ice price value cpue "
    "tonnage gross quota id area zone method type time h hr hour hook hooks km temp sst water surface air depth "
    "profundidad size capacity length gear sinker mean average avg sample cumulative accumulated"
)
OTHER_MEASURES = words(
    "box boxes crates baskets bins totes bushels barrels cajas caixas caisses casse kasser kisten hl litres cwt stone "
    "quintal quintals quintales quintali kt ц no nb number numbers count pcs pieces individuals stk 箱 尾 斤"
)
MULTIPLES = words("thousand thousands 00 000 100 1000 тыс 万 千")
KINDS_OF_WEIGHT = words("total live round whole green wet net gutted estimated kept per")
PERIODS = words(
    "sheet ark blad blatt tabelle hoja folha planilha feuil feuille foglio лист 工作表 シート 시트 page part table "
    "log logs logbook records hauls trip voyage cruise leg week wk quarter half season first second third fourth "
    "last early late continued cont spring summer autumn fall winter to and st nd rd th"
)
"""What tells one sheet of a logbook from the next without naming a species."""
REMARKS = words("remark remarks comment comments note notes gear skipper captain observer weather haul set")
