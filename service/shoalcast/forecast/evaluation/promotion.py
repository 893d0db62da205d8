"""The gate that a new version must pass to replace the live one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.records import Records
from shoalcast.forecast.examples import Examples, record_prints
from shoalcast.forecast.fingerprints import Prints
from shoalcast.forecast.forward_scores import brier_gain
from shoalcast.forecast.model import Model
from shoalcast.learners.scores import auc

_FEWEST = 30
"""Fewer records than this prove nothing either way."""
_MOST_REWRITTEN = 0.2
_MOST_STRAYS = 0.25
_SIZE_MARGIN = 1.75
_LEAST_RANKING = 0.6
"""The share of its usual margin over chance that the champion must keep on new records."""
_TOLERANCE = 0.02
"""In Brier skill. Two versions' folds start on different days, which alone moves their scores by half of this."""
_STANDARD_ERRORS = 2.0
_OVERRIDE = "If the records are right, promote it by hand."


@dataclass(frozen=True)
class Verdict:
    promote: bool
    reason: str


def judge(challenger: Model, champion: Model, ocean: Ocean, records: Records) -> Verdict:
    """Corrupt records spoil both models' scores alike, so they are checked first, against what the champion learned."""
    if champion.card.beats_baselines and not challenger.card.beats_baselines:
        return Verdict(False, "It beats no baseline on forward folds, and the live model does.")
    gate = _Gate(challenger, champion, ocean, records)
    first_proven = challenger.card.beats_baselines and not champion.card.beats_baselines
    checks = (
        [gate.strayed, gate.resized] if first_proven else [gate.rewritten, gate.strayed, gate.resized, gate.scrambled]
    )
    for check in checks:
        if fault := check():
            return Verdict(False, f"{fault} {_OVERRIDE}")
    if first_proven:
        return Verdict(True, "It beats baselines on forward folds, and the live model beats none.")
    return gate.compare()


class _Gate:
    def __init__(self, challenger: Model, champion: Model, ocean: Ocean, records: Records) -> None:
        self._challenger, self._champion, self._ocean, self._records = challenger, champion, ocean, records
        self._all = Examples.of(records, champion.grid, champion.sea)
        self._is_new = ~np.isin(self._all.prints, champion.forward.prints)
        self._is_suspect = self._is_new & (self._all.records.day <= challenger.until)
        self._suspects = self._all[self._is_suspect]

    def rewritten(self) -> str | None:
        gone = 1 - np.isin(self._champion.forward.prints, self._all.prints).mean()
        if gone > _MOST_REWRITTEN:
            return f"{gone:.0%} of the records that the live model learned from have since been changed or removed."
        return None

    def strayed(self) -> str | None:
        champion, current = self._champion, self._records.current()
        new = current[
            (current.day <= self._challenger.until) & ~np.isin(record_prints(current), champion.forward.prints)
        ]
        usual = champion.card.records_left_out
        strays = len(new) - usual - champion.familiarity.places[self._suspects.cells].sum()
        allowed = _MOST_STRAYS + usual / (usual + champion.card.records)
        if len(new) - usual >= _FEWEST and (share := strays / (len(new) - usual)) > allowed:
            return f"{share:.0%} of the new records lie on land, outside the region or far from all earlier fishing."
        return None

    def resized(self) -> str | None:
        """Against the range of earlier stretches of as many catches."""
        old, new = self._champion.forward.amounts, self._champion.basis.target.amounts(self._suspects.records)
        old, new = old[old > 0], new[new > 0]
        if len(new) < _FEWEST / 3:
            return None
        earlier = [np.median(part) for part in np.array_split(old, max(4, len(old) // len(new)))]
        if not min(earlier) / _SIZE_MARGIN <= np.median(new) <= max(earlier) * _SIZE_MARGIN:
            return f"The new catches are {np.median(new) / np.median(old):.3g} times the usual size: check their unit."
        return None

    def scrambled(self) -> str | None:
        """Also with the new records kept from the memory, which would follow a shift of all their positions."""
        champion, high = self._champion, self._champion.is_high(self._suspects.records)
        if len(high) < _FEWEST or not 0 < high.sum() < len(high) or not champion.card.beats_baselines:
            return None
        trusted = self._all.records[~self._is_new]
        without_new = champion.reconstruct(self._ocean, trusted, self._suspects.at_lead(1))["probability"]
        rankings = (
            (champion.card.scores, self._champion_on_new[self._is_suspect]),
            (champion.card.scores_without_logbooks, without_new),
        )
        error = np.sqrt((len(high) + 1) / (12 * high.sum() * (~high).sum()))
        for promised, chance in rankings:
            usual, found = promised["auc"] or 0.5, auc(high, chance) or 0.0
            if found - 0.5 < _LEAST_RANKING * (usual - 0.5) and found < usual - _STANDARD_ERRORS * error:
                return (
                    f"The live model ranks the new records with an AUC of {found:.2f}, against its usual {usual:.2f}: "
                    "their catches may not belong to their dates and positions."
                )
        return None

    def compare(self) -> Verdict:
        challenger, champion = self._challenger, self._champion
        later = self._all.records.day > max(challenger.until, champion.until)
        ours = np.where(later, self._predict(challenger, later), _forward_forecasts(challenger, self._all.prints))
        tests = {
            "forward folds": _forward_forecasts(champion, self._all.prints),
            "the newest records": np.where(self._all.records.day > champion.until, self._champion_on_new, np.nan),
        }
        findings = []
        for name, theirs in tests.items():
            if (both := np.isfinite(ours) & np.isfinite(theirs)).sum() >= _FEWEST:
                worse, finding = self._contest(both, ours[both], theirs[both])
                if worse:
                    return Verdict(False, f"It is worse than the live model on {name} ({finding}).")
                findings.append(f"{name} ({finding})")
        if not findings:
            return Verdict(False, f"Too few records were tested by both it and the live model. {_OVERRIDE}")
        return Verdict(True, f"It is no worse than the live model on {' or on '.join(findings)}.")

    def _contest(self, chosen: Bools, ours: Floats, theirs: Floats) -> tuple[bool, str]:
        """Each is judged on the challenger's labels. With another threshold, only the rankings can be compared."""
        records, targets = self._all.records[chosen], (self._challenger.basis.target, self._champion.basis.target)
        high = targets[0].is_high(records)
        if len({(target.threshold, target.per_effort) for target in targets}) > 1:
            first, second = auc(high, ours) or 0.5, auc(high, theirs) or 0.5
            return first < second - _TOLERANCE - 0.5 / len(high) ** 0.5, f"AUC {first:.3f} against {second:.3f}"
        reference = np.mean((self._champion.climatology.base_rate - high) ** 2)
        mean, error = brier_gain(high, ours, theirs, records.day)
        first, second = (1 - np.mean((chance - high) ** 2) / reference for chance in (ours, theirs))
        worse = mean < -max(_TOLERANCE * reference, _STANDARD_ERRORS * error)
        return bool(worse), f"Brier skill {first:.3f} against {second:.3f}, {len(high):,} records"

    @cached_property
    def _champion_on_new(self) -> Floats:
        return self._predict(self._champion, self._is_new)

    def _predict(self, model: Model, chosen: Bools) -> Floats:
        chance = np.full(len(self._all), np.nan)
        chance[chosen] = model.reconstruct(self._ocean, self._records, self._all[chosen].at_mixed_leads())[
            "probability"
        ]
        return chance


def _forward_forecasts(model: Model, prints: Prints) -> Floats:
    """The model's forward-fold forecast of each record, or NaN."""
    order = np.argsort(model.forward.prints)
    place = order[np.searchsorted(model.forward.prints[order], prints).clip(max=len(order) - 1)]
    return np.where(model.forward.prints[place] == prints, model.forward.forecasts[place], np.nan)
