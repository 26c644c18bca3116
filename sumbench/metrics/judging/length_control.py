"""Removes a judge's length bias from win rates.

The model is a logistic regression of the outcome on the relative length difference, with an
intercept for each system and one shared slope, as in Arena-Hard's style control. As in AlpacaEval
(Dubois et al. 2024), the controlled rate is the prediction at equal lengths.
"""

import numpy as np

from sumbench.utils.arrays import Floats

# Standard deviations of the Gaussian priors, in log-odds. Where the data cannot separate length
# from quality, their ratio attributes the wins to length.
_INTERCEPT_PRIOR, _SLOPE_PRIOR = 1.0, 30.0
_MAX_ITERATIONS = 200


def _compute_sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _compute_hessian(variances: Floats, differences: Floats, precisions: Floats) -> Floats:
    hessian = np.diag(np.append(variances.sum(0), (variances * differences**2).sum()) + precisions)
    hessian[-1, :-1] = hessian[:-1, -1] = (variances * differences).sum(0)
    return hessian


def _fit_coefficients(
    outcomes: Floats, differences: Floats, mask: Floats, precisions: Floats
) -> Floats:
    """Return the intercepts, then the slope, by Newton's method with step halving."""

    def compute_loss(coefficients: Floats) -> float:
        logits = coefficients[:-1] + coefficients[-1] * differences
        losses = mask * (np.logaddexp(0, logits) - outcomes * logits)
        return float(losses.sum() + precisions @ coefficients**2 / 2)

    coefficients = np.zeros(len(precisions))
    for _ in range(_MAX_ITERATIONS):
        predicted = _compute_sigmoid(coefficients[:-1] + coefficients[-1] * differences)
        residuals = mask * (outcomes - predicted)
        gradient = np.append(residuals.sum(0), (residuals * differences).sum())
        hessian = _compute_hessian(mask * predicted * (1 - predicted), differences, precisions)
        step = np.linalg.solve(hessian, gradient - precisions * coefficients)
        loss = compute_loss(coefficients)
        while compute_loss(coefficients + step) > loss:
            step /= 2
        coefficients = coefficients + step
        if np.abs(step).max() < 1e-9:
            break
    return coefficients


def control_for_length(outcomes: Floats, differences: Floats, with_fit_error: bool) -> Floats:
    """Return values, [example, system], whose mean for each system is its controlled win rate.

    A value is the outcome minus the part that length explains. Where `differences` is NaN the
    outcome is kept as it is. `with_fit_error` adds each example's zero-mean influence on the fit,
    so that an interval or a test on the values includes the error of the coefficients.
    """
    is_fitted = ~np.isnan(outcomes + differences)
    mask = is_fitted.astype(np.float64)
    wins, differences = np.where(is_fitted, outcomes, 0), np.where(is_fitted, differences, 0)
    precisions = np.append(np.full(outcomes.shape[1], _INTERCEPT_PRIOR**-2), _SLOPE_PRIOR**-2)
    coefficients = _fit_coefficients(wins, differences, mask, precisions)
    at_equal_length = _compute_sigmoid(coefficients[:-1])
    predicted = _compute_sigmoid(coefficients[:-1] + coefficients[-1] * differences)
    values = outcomes - mask * (predicted - at_equal_length)
    if with_fit_error:
        variances, residuals = mask * predicted * (1 - predicted), mask * (wins - predicted)
        scores = np.column_stack([residuals, (residuals * differences).sum(1)])
        hessian = _compute_hessian(variances, differences, precisions)
        influence = np.linalg.solve(hessian, scores.T).T  # on each coefficient
        by_intercept = (mask * at_equal_length * (1 - at_equal_length) - variances).sum(0)
        by_slope = -(variances * differences).sum(0)
        errors = mask * (influence[:, :-1] * by_intercept + influence[:, -1:] * by_slope)
        values += errors - mask * errors.sum(0) / np.maximum(mask.sum(0), 1)
    means = np.nansum(values, 0) / np.maximum((~np.isnan(values)).sum(0), 1)
    return values + (means.clip(0, 1) - means)
