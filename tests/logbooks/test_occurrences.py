import numpy as np
import pytest

from shoalcast.core.errors import ShoalcastError
from shoalcast.research.habitat.occurrences import read_occurrences
from typed_logbooks import workbook

DOWNLOAD = """Mapping parameters for Sardina pilchardus (European pilchard)

Species Envelope (HSPEN):
Temperature (°C),1,9.68,14.62,21.27,26.05

Map data (HSPEC) for predicted occurrences (n = 2):

Genus,Species,Center Lat,Center Long,C-Square Code,Depth Probability,Overall Probability
Sardina,pilchardus,39.25,7.75,1300:497:2,1,0.06
Sardina,pilchardus,35.75,-3.25,7300:353:3,1,1.00


Occurrence cells used for creating environmental envelope (n = 1)
Genus,Species,Center Lat,Center Long,C-Square,Depth,SST
Sardina,pilchardus,11.25,-16.25,7101:216:1,4,26.05
"""


def rows_of(content):
    found = read_occurrences(content)
    return np.column_stack([found.lat, found.lon, found.probability]).tolist()


MAP = [("lat", "lon", "probability"), (39.25, 7.75, 0.06), (35.75, -3.25, 1)]


@pytest.mark.parametrize(
    "content",
    [
        DOWNLOAD.encode("latin-1"),
        DOWNLOAD.replace("\n", ",,\r\n").encode("utf-8-sig"),
        DOWNLOAD.replace(",", ";").replace(".", ",").encode("cp1252"),
        b"lat,lon,probability\n-,-,-\n39.25,7.75,0.06\n\n35.75,356.75,1\n",
        b"Longitude\tLatitude\tProbability (%)\n7.75E\t39.25N\t6\n3.25W\t35.75N\t100\n",
        b"CsquareCode,CenterLat,CenterLong,Probability\n1300:497:2,39.25,7.75,6%\n7300:353:3,35.75,-3.25,100%\n",
        b"lat,Lon W,lon source,probability\ndeg,deg,,%\n39.25,352.25,x,6\n35.75,3.25,x,100\n",
        workbook(Notes=[["Sardine"]], Map=MAP),
    ],
    ids=["download", "resaved", "semicolons", "plain", "percent", "hspec", "units", "xlsx"],
)
def test_files_as_people_save_them_give_the_same_rows(content):
    assert rows_of(content) == [[39.25, 7.75, 0.06], [35.75, -3.25, 1]]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("lat,lon,depth\n39,7,100", "no table of positions and probabilities"),
        ("lat,lon,probability\n", "no rows"),
        ("lat,lon,probability\n39,7,0.5\n39,8,60", "Line 3 .* not from 0 to 1"),
        ("lat,lon,probability\n39,7,\n39,8,0.5", "Line 2 .* not a number"),
        ("lat,lon,probability\n139,7,0.5", "swapped"),
        ("lat,lon,probability 2019,probability 2050\n39,7,0.5,0.2", "could both be meant"),
        ("species,lat,lon,probability\ncod,39,7,0.5\nhake,39,7,0.5", "mixes species"),
        ("Scientific name,lat,lon,probability\ncod,39,7,0.5\nhake,39,7,0.5", "mixes species"),
        (DOWNLOAD.partition("Sardina,pilchardus,35")[0], "announces 2 cells but has 1"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(text, said):
    with pytest.raises(ShoalcastError, match=said):
        read_occurrences(text.encode())


def test_a_workbook_with_several_maps_is_refused():
    with pytest.raises(ShoalcastError, match="'Hake', 'Sardine' each hold a map"):
        read_occurrences(workbook(Hake=MAP, Sardine=MAP))


def test_a_real_download_gives_its_map_and_not_its_sightings(real_data):
    found = read_occurrences((real_data / "mediterranean/aquamaps/Thunnus_thynnus.csv").read_bytes())
    assert (len(found.lat), found.species, found.aquamaps) == (34465, "Thunnus thynnus (Atlantic bluefin tuna)", True)
