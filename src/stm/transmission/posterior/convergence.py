"""Whether chains agree, and how many independent draws they are worth (Vehtari et al., 2021)."""

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata


def diagnose(draws: np.ndarray) -> tuple[float, float]:
    """The rank-normalised split R-hat and effective size of `[chains, draws]`."""
    length = draws.shape[1] // 2
    halves = np.concatenate([draws[:, :length], draws[:, -length:]])
    if (halves == halves[0, 0]).all():
        return 1.0, float(halves.size)
    scores = ndtri((rankdata(halves).reshape(halves.shape) - 0.375) / (halves.size + 0.25))
    centred = scores - scores.mean(1, keepdims=True)
    power = np.abs(np.fft.rfft(centred, 2 * length)) ** 2
    covariance = np.fft.irfft(power)[:, :length].mean(0) / length
    within = covariance[0] * length / (length - 1)
    overall = covariance[0] + scores.mean(1).var(ddof=1)
    correlation = 1 - (within - covariance) / overall
    # Geyer's rule: sums of neighbouring lags are positive and fall, until noise takes over.
    pairs = correlation[: length // 2 * 2].reshape(-1, 2).sum(1)
    lasting = 2 * np.minimum.accumulate(pairs).clip(0).sum() - 1
    return float(np.sqrt(overall / max(within, 1e-12))), float(halves.size / max(lasting, 1))
