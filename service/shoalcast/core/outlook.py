"""What a model says about some cells."""

from dataclasses import dataclass, fields

from shoalcast.core.arrays import Bools, Floats


@dataclass(frozen=True)
class Outlook:
    """All arrays share one shape: a value for each row asked about or, in a run, (leads, rows, columns)."""

    probability: Floats
    """The chance of catching at least the threshold if one fishes there."""
    usual: Floats
    """That chance for the place and season, from the training records."""
    uncertainty: Floats
    """From 0, where past catches pin the place down, to 1, where they say nothing."""
    unfamiliar: Bools
    """Whether the conditions or the place are unlike those of the training records."""


BANDS = tuple(band.name for band in fields(Outlook))
