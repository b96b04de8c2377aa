"""Where the tail of some distances ends."""

import numpy as np

LEAST_ROWS = 8  # fewer have no tail to speak of
MOST_SHARE = 0.15  # of the rows; any more are part of the distribution
USUAL = 0.8  # the quantile that gives a scale, just below those
GAP = 2.0  # between neighbours in rank, as a ratio; a light tail hardly ever has one
TAIL_POWER = 1.5  # puts the fence of a log-normal tail four deviations out


def limit_of(held: np.ndarray, false_alarms: float, weights: np.ndarray | None = None) -> float:
    """Estimate the distance that this share of new rows will pass, if they are like the `held`."""
    rank = false_alarms * (len(held) + 1)  # counted from the greatest
    if rank < 1:  # beyond the greatest, the tail is taken to fall with the fifth power
        return float(held.max(initial=0) * rank**-0.2)
    order = np.argsort(-held)
    counts = np.ones(len(held)) if weights is None else weights[order] / weights.mean()
    return float(np.interp(rank, counts.cumsum() + (1 - counts) / 2, held[order]))


def tail_index(held: np.ndarray) -> float:
    """Estimate the power of the rows' number with which the farthest grows, by Hill's method."""
    top = np.sort(held)[-max(len(held) // 10, 10) :]
    return float(np.log(top[1:] / top[0]).mean()) if len(top) >= 10 and top[0] > 0 else 0.0


def end_of_tail(greatest: float, far: np.ndarray) -> float:
    """Follow the `far` distances beyond `greatest` for as long as they leave no wide gap."""
    chain = np.sort(np.append(far[far > greatest], greatest))
    return float(chain[np.append(chain[1:] / GAP**2 > chain[:-1], True).argmax()])


def fence(sizes: np.ndarray) -> np.ndarray:
    """Find for each column of distances the one beyond which they no longer continue its tail."""
    if len(sizes) < LEAST_ROWS:
        return np.full(sizes.shape[1:], np.inf)
    ordered = np.sort(sizes, axis=0)
    half, most, nearly_all = ordered[(np.array([0.5, USUAL, 0.95]) * (len(sizes) - 1)).astype(int)]
    top = ordered[-1 - int(MOST_SHARE * len(sizes)) :]
    gap = GAP * (1 + 2 * LEAST_ROWS / len(sizes))  # a few rows have wide gaps by chance
    with np.errstate(all="ignore"):
        smooth = nearly_all * np.maximum((nearly_all / half) ** TAIL_POWER, gap)
        # More than a twentieth may be faults, and then a gap parts them from the tail.
        gaps = np.maximum(gap * top[:-1], most * np.square(most / half))
        first_gap = np.where(top[1:] > gaps, gaps, np.inf).min(axis=0, initial=np.inf)
    return np.where(half > 0, np.minimum(smooth, first_gap), np.inf)
