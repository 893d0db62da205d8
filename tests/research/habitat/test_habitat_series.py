"""Each series feature against a plain pandas or SciPy calculation on one cell."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import interpolate, ndimage, signal, stats

from shoalcast.research.habitat.features.series import MONTHS, compute_series, series_features

DECADE = range(2008, 2018)
PLAIN = {
    "mean": pd.Series.mean,
    "median": pd.Series.median,
    "std": lambda s: s.std(ddof=0),
    "min": pd.Series.min,
    "max": pd.Series.max,
    "range": lambda s: s.max() - s.min(),
    "skewness": pd.Series.skew,
    "kurtosis": pd.Series.kurt,
    "mad": lambda s: (s - s.mean()).abs().mean(),
    "trend": lambda s: stats.linregress(np.arange(len(s)), s).slope,
    "count": len,
    **{f"q{share:02}": lambda s, share=share: s.quantile(share / 100) for share in (5, 25, 75, 95)},
}


def seasonal(cells, months, seed=0):
    random, t = np.random.default_rng(seed), np.arange(months)
    season = random.uniform(1, 5, (cells, 1)) * np.sin(t * np.pi / 6 + random.uniform(0, 6, (cells, 1)))
    return (random.normal(3, 5, (cells, 1)) + season + 0.01 * t + random.normal(size=season.shape)).astype(np.float32)


def windowed(window, statistic):
    if statistic.startswith("q"):
        return window.quantile(int(statistic[1:]) / 100).dropna()
    return getattr(window, statistic.removesuffix("ness"))().dropna()


def peaks(s, compare, order):
    places = signal.argrelextrema(s.to_numpy(), compare, order=order)[0]
    return places[(places >= order) & (places < len(s) - order)]


def plain_view(s, view):
    x, t, hann = s.to_numpy(), np.arange(len(s)), signal.windows.hann(7)
    if view.isdigit():
        return s[s.index.year == int(view)]
    if view in MONTHS:
        return s[s.index.month == MONTHS.index(view) + 1]
    if match := re.fullmatch(r"moving(\d+)_(\w+)", view):
        return windowed(s.rolling(int(match[1])), match[2])
    if match := re.fullmatch(r"expanding_(\w+)", view):
        return windowed(s.expanding(), match[1])[lambda found: found.index.month == 12]
    if match := re.fullmatch(r"exponential(\d+)", view):
        return s.ewm(span=int(match[1]), adjust=False).mean()
    if match := re.fullmatch(r"sta(\d+)_lta(\d+)", view):
        return ((s**2).rolling(int(match[1])).mean() / (s**2).rolling(int(match[2])).mean()).dropna()
    return {
        "all": lambda: s,
        "change": lambda: s.diff().dropna(),
        "absolute_change": lambda: s.diff().abs().dropna(),
        "change_rate": lambda: (s.diff() / s.abs().rolling(2).mean()).dropna(),
        "hilbert": lambda: np.abs(signal.hilbert(x - x.mean())),
        "hann": lambda: np.convolve(np.pad(x, 3, "symmetric"), hann / hann.sum(), "valid"),
        "spline": lambda: interpolate.make_interp_spline(t, x)(t[:-1] + 0.5),
        "gaussian_spline": lambda: np.convolve(
            np.pad(x, 5, "symmetric"), signal.gauss_spline(np.arange(-5, 6), 11), "valid"
        ),
        "median_filter": lambda: ndimage.median_filter(x, 5),
        "wiener": lambda: signal.wiener(x - x.mean(), 5) + x.mean(),
        "savitzky_golay": lambda: signal.savgol_filter(x, 7, 2, mode="mirror"),
        "quarters": lambda: s.resample("QS").mean(),
        "detrended": lambda: signal.detrend(x),
        "local_maxima": lambda: signal.find_peaks(x)[0],
        "local_minima": lambda: signal.find_peaks(-x)[0],
        "relative_maxima": lambda: peaks(s, np.greater, 3),
        "relative_minima": lambda: peaks(s, np.less, 3),
    }[view]()


@pytest.mark.parametrize("years", [DECADE, range(2016, 2018), None])
def test_every_feature_agrees_with_pandas_or_scipy(years):
    names, series = list(series_features(years)), seasonal(2, 12 * len(years or [0]))
    assert len(names) > 50
    for values, found in zip(series, compute_series(series, years, names), strict=True):
        months = pd.date_range(f"{years[0] if years else 2000}-01-01", periods=len(values), freq="MS")
        for name, ours in zip(names, found, strict=True):
            view, _, statistic = name.rpartition("_")
            plain = PLAIN[statistic](pd.Series(plain_view(pd.Series(values, months, float), view)))
            assert ours == pytest.approx(plain, rel=1e-4, abs=1e-5), name


@given(st.integers(0, 599), st.lists(st.sampled_from(list(series_features(DECADE))), min_size=1, max_size=12))
def test_a_cell_alone_gives_what_it_gives_in_a_batch_whichever_features_are_asked_for(cell, names):
    series = seasonal(600, 120)
    alone = np.array([compute_series(series[[cell]], DECADE, [name])[0, 0] for name in names])
    assert np.array_equal(alone, compute_series(series, DECADE, names)[cell])


def test_flat_series_have_finite_features_and_missing_ones_have_none():
    series = np.array([[0] * 120, [38.1] * 120, [np.nan] * 120], np.float32)
    names = list(series_features(DECADE))
    found = compute_series(series, DECADE, names)
    assert np.isfinite(found[:2]).all() and np.isnan(found[2]).all()
    shapes = found[:2, ["skewness" in name or "kurtosis" in name for name in names]]
    assert shapes.size and not shapes.any()


def test_a_climatology_has_no_years_and_no_trend():
    categories = {category for tags in series_features(None).values() for category in tags}
    assert "month" in categories and not categories & {"year", "trend", "detrend", "expanding window"}
