"""Static habitat maps. They use no logbook, so every token reads them."""

from shoalcast.research.habitat.card import Habitat
from shoalcast.research.habitat.map_layers import HabitatLayers, habitat_layers
from shoalcast.research.habitat.store import list_habitats
from shoalcast.web.guards import Served, data_router

router = data_router("habitats", "/habitats")


@router.get("")
def habitats(project: Served) -> list[Habitat]:
    """Those that have been mapped."""
    return list_habitats(project)


@router.get("/{habitat}")
def habitat_map(project: Served, habitat: str) -> HabitatLayers:
    return habitat_layers(project, habitat)
