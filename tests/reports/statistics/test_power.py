"""The power analysis, against simulations of the report's own test."""

import re

import numpy as np
import pytest

from sumbench import report
from sumbench.reports.statistics.power import POWER, analyze_power
from sumbench.reports.statistics.resampling import compute_permutation_p_values
from tests.helpers.stored_runs import build_run, generate_values

TRIAL_COUNT = 1000
# Each has a mean of 0 and a standard deviation of 1.
DISTRIBUTIONS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "heavy tails": lambda rng, shape: rng.laplace(scale=0.5**0.5, size=shape),
    "skewed": lambda rng, shape: (rng.gamma(9, size=shape) - 9) / 3,
}


def simulate_power(differences, alpha):
    return np.mean(compute_permutation_p_values(differences, seed=0) < alpha)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize(("count", "alpha"), [(30, 0.05), (200, 0.005)])
def test_detectable_difference_is_detected_with_stated_power(distribution, count, alpha):
    detectable = analyze_power(0.01, 1, count, count, alpha).detectable_difference
    noise = DISTRIBUTIONS[distribution](np.random.default_rng(0), (count, TRIAL_COUNT))
    assert simulate_power(detectable + noise, alpha) == pytest.approx(POWER, abs=0.05)


def test_required_count_detects_observed_difference_among_many_ties():
    rng = np.random.default_rng(0)
    population = rng.choice([-1.0, 0.0, 1.0], 100_000, p=[0.11, 0.7, 0.19])
    count = analyze_power(population.mean(), population.std(), 50, 15, 0.05).required_example_count
    differences = rng.choice(population, (count, TRIAL_COUNT))
    assert simulate_power(differences, 0.05) == pytest.approx(POWER, abs=0.05)


def test_verdict_states_values_that_simulation_confirms():
    differences = generate_values(0.005, 100, deviation=0.04)
    systems = {"base": {"quality": 0.3}, "new": {"quality": 0.3 + differences}}
    systems["other"] = {"quality": generate_values(0.3, 100, seed=1)}
    text = report(build_run(systems, baseline="base"))
    pattern = r"new .*could detect ±([\d.]+)\); needs about (\d+) examples"
    detectable, required_count = map(float, re.search(pattern, text).groups())
    rng, alpha = np.random.default_rng(1), 0.05 / 2
    shifted = differences - differences.mean() + detectable / 100
    for population, count in ((shifted, 100), (differences, int(required_count))):
        samples = rng.choice(population, (count, TRIAL_COUNT))
        assert simulate_power(samples, alpha) == pytest.approx(POWER, abs=0.05)


def test_too_few_untied_examples_detect_nothing():
    assert analyze_power(0.1, 0, 5, 5, 0.05) == (None, 6)
    assert simulate_power(np.full((5, 1), 0.1), 0.05) == 0
    assert simulate_power(np.full((6, 1), 0.1), 0.05) == 1
