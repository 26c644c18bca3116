"""Power analysis of the paired test: the detectable difference and the required sample size.

Both use the normal approximation with the small-sample correction of Guenther (1981).
"""

import math
from functools import cache
from typing import NamedTuple
lazy from statistics import NormalDist

POWER = 0.8


class PowerAnalysis(NamedTuple):
    # The smallest true difference that the sample detects; None if it is too small for any.
    detectable_difference: float | None
    # The sample size that detects the observed difference; None if that difference is 0.
    required_example_count: int | None


@cache
def _compute_quantile(probability: float) -> float:
    return NormalDist().inv_cdf(probability)


def analyze_power(
    difference: float, deviation: float, example_count: int, untied_count: int, alpha: float
) -> PowerAnalysis:
    """Analyze a two-sided test at the level `alpha`, for a power of `POWER`.

    `difference` and `deviation` are the mean and standard deviation of the paired differences.
    """
    critical_value = _compute_quantile(1 - alpha / 2)
    spread = (critical_value + _compute_quantile(POWER)) * deviation
    correction = critical_value**2 / 2
    # With k nonzero differences, the permutation test's smallest p-value is 2 / 2^k.
    min_untied_count = math.floor(math.log2(2 / alpha)) + 1
    detectable = required = None
    if untied_count >= min_untied_count:
        detectable = spread / math.sqrt(example_count - correction)
    if difference:
        normal_count = (spread / difference) ** 2 + correction
        required = math.ceil(max(normal_count, min_untied_count * example_count / untied_count))
    return PowerAnalysis(detectable, required)
