"""The map of each version of a habitat's model. Its bands are the probability and the unfamiliar waters."""

from shoalcast.db.declaring import link, tiles

habitat_tiles = tiles("habitat_tiles", link("model_id", "models", primary_key=True))
