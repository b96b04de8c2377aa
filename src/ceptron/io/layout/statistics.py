"""The statistics that a row may give of the rows above it."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ceptron.io.layout.tally import Summary

LABEL_LETTERS = 60  # a longer label is a remark


class Statistic(NamedTuple):
    """What a closing row may hold."""

    of: Callable[[Summary], np.ndarray]
    # How far it may move, in last digits of the data, if it was computed before they were rounded.
    play: Callable[[Summary], np.ndarray | float]
    stems: str  # of its names; a label need not have one, but counts in its favour if it does

    def is_named_by(self, label: str) -> bool:
        return bool(re.search(rf"(?i)\b(?:{self.stems})\D*$", label[:LABEL_LETTERS]))


def _of_mean(own: Summary) -> np.ndarray:
    return own.n**-0.5  # 3.5 standard errors, since rounding errors have the variance 1/12


def _of_ratio(own: Summary) -> np.ndarray:
    return _of_mean(own) / abs(own.mean)


_MEAN = r"mean|av(era)?g|mittel|mw\b|moy|m[eé]dia\b|promed|gemid|medel|średn|сред|平均|평균|ø"
_MEAN += r"|průměr|ortalama|átlag|g\w+msnit"
_SUM = r"sum(m?[ae])?\b|som|total|gesamt|\w*ergebnis|razem|итог|всего|сумм|合计|合計|总|합계|σ"
_SUM += r"|součet|celkem|toplam|összes"
_SD = r"s\.?d\b|std|st\w*\W*(dev|abw)|[eé]cart|des?v|odch|откл|标准|標準|표준|σ"
_RSD = r"rsd|c\.?v\b|vk\b|rel\w*\W|variat"
_VARIANCE = r"var\b|varian|дисп|方差|分散"
STATISTICS = (
    Statistic(lambda s: s.mean, _of_mean, _MEAN),
    Statistic(lambda s: s.mean * s.n, lambda s: s.n**0.5, _SUM),
    Statistic(lambda s: s.n, lambda s: 0, r"n\b|count\b|anzahl|nombre|колич|计数|個数"),
    Statistic(lambda s: s.median, lambda s: 0.5, "m[eé]dia+n|медиан|中位|中央"),
    Statistic(lambda s: s.least, lambda s: 0, r"m[ií]n(\b|im)|мин|最小|최소"),
    Statistic(lambda s: s.most, lambda s: 0, r"m[aá](x|ks|ss)(\b|im)|макс|最大|최대"),
    Statistic(lambda s: s.most - s.least, lambda s: 1, "rang[eo]|spannw|[eé]tendue"),
    Statistic(lambda s: s.sd, _of_mean, _SD),
    Statistic(lambda s: s.population**0.5, _of_mean, _SD),
    Statistic(lambda s: s.sd / s.n**0.5, lambda s: 1 / s.n, r"sem?\b|err|\w*fehler"),
    Statistic(lambda s: s.variance, lambda s: 2 * s.sd * _of_mean(s), _VARIANCE),
    Statistic(lambda s: s.population, lambda s: 2 * s.sd * _of_mean(s), _VARIANCE),
    Statistic(lambda s: s.sd / s.mean, _of_ratio, _RSD),
    Statistic(lambda s: 100 * s.sd / s.mean, lambda s: 100 * _of_ratio(s), _RSD),
    Statistic(lambda s: s.population**0.5 / s.mean, _of_ratio, _RSD),
    Statistic(lambda s: 100 * s.population**0.5 / s.mean, lambda s: 100 * _of_ratio(s), _RSD),
)
MEAN, SUM, COUNT, MEDIAN, LEAST, MOST = range(6)  # their positions
