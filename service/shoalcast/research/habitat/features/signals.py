"""Transforms of monthly series, shaped (cells, months). Each cell is treated alone."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import interpolate, ndimage, signal

from shoalcast.core.arrays import Floats
from shoalcast.research.habitat.features.statistics import STATISTICS, Values


def moving(series: Floats, width: int, statistic: str) -> Floats:
    return STATISTICS[statistic](Values(sliding_window_view(series, width, axis=-1)))


def expanding(series: Floats, statistic: str) -> Floats:
    """From the start to the end of each year."""
    ends = range(12, series.shape[-1] + 1, 12)
    return np.stack([STATISTICS[statistic](Values(series[:, :end])) for end in ends], axis=-1)


def exponential(series: Floats, span: int) -> Floats:
    rate = 2 / (span + 1)
    return signal.lfilter([rate], [1, rate - 1], series, zi=(1 - rate) * series[:, :1])[0]


def change_rate(series: Floats) -> Floats:
    """Each step as a share of the two months' mean size, which stays finite where a current passes through zero."""
    return _ratio(np.diff(series), (np.abs(series[:, 1:]) + np.abs(series[:, :-1])) / 2)


def sta_lta(series: Floats, short: int, long: int) -> Floats:
    """The mean square over the last few months, over that of a longer stretch."""
    power = series * series
    return _ratio(moving(power, short, "mean")[:, long - short :], moving(power, long, "mean"))


def envelope(series: Floats) -> Floats:
    """The amplitude of the swings about the mean, by the Hilbert transform."""
    return np.abs(signal.hilbert(Values(series).deviations))


def hann(series: Floats, width: int = 7) -> Floats:
    window = signal.windows.hann(width)
    return ndimage.convolve1d(series, window / window.sum())


def spline(series: Floats) -> Floats:
    """A cubic spline through the months, read halfway between them."""
    months = np.arange(series.shape[-1])
    return interpolate.CubicSpline(months, series, axis=-1)(months[1:] - 0.5)


def gaussian_spline(series: Floats, order: int = 11) -> Floats:
    """Smoothed by the Gaussian that approximates a B-spline of this order."""
    return ndimage.gaussian_filter1d(series, np.sqrt((order + 1) / 12))


def median_filtered(series: Floats) -> Floats:
    return moving(np.pad(series, ((0, 0), (2, 2)), mode="symmetric"), 5, "median")


def wiener(series: Floats, width: int = 5) -> Floats:
    """SciPy's filter would pool its estimate of noise over all the cells in a batch."""
    whole = Values(series)
    local = Values(sliding_window_view(np.pad(whole.deviations, ((0, 0), (width // 2,) * 2)), width, axis=-1))
    variance = local.std**2
    gain = _ratio(variance - variance.mean(axis=-1, keepdims=True), variance).clip(min=0)
    return whole.mean[:, None] + local.mean + gain * (whole.deviations - local.mean)


def savitzky_golay(series: Floats) -> Floats:
    return signal.savgol_filter(series, 7, 2, mode="mirror")


def downsampled(series: Floats) -> Floats:
    """To quarters."""
    return series.reshape(len(series), -1, 3).mean(axis=-1)


def detrended(series: Floats) -> Floats:
    whole, months = Values(series), series.shape[-1]
    return whole.deviations - whole.trend()[:, None] * (np.arange(months) - (months - 1) / 2)


def extrema(series: Floats, reach: int, sign: int) -> Floats:
    """1 where a month is above (or, with a sign of -1, below) all those within `reach` on both sides."""
    months, beats = series.shape[-1], np.greater if sign > 0 else np.less
    found = np.zeros(series.shape, dtype=bool)
    inner = found[:, reach : months - reach]
    inner[:] = True
    for start in (*range(reach), *range(reach + 1, 2 * reach + 1)):
        inner &= beats(series[:, reach : months - reach], series[:, start : start + inner.shape[-1]])
    return found.astype(np.float64)


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)
