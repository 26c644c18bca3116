"""An extractive method as a system: it ranks once, and each budget selects from that ranking."""

import copy
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError, format_exception, reraise_keyboard_interrupt
from sumbench.settings import Budget, Preparation
from sumbench.systems.extractive.selection import Selector, select_summary
from sumbench.systems.system import FITTED, Output, System, get_origins
from sumbench.text.cluster import Cluster
from sumbench.text.language import find_language
from sumbench.text.preparation import prepare_cluster
from sumbench.utils.arrays import Floats
from sumbench.utils.execution import Execution
from sumbench.utils.options import get_parameters
from sumbench.utils.plugins import Function, resolve_function

# The parameters that sumbench supplies, in addition to the first, which receives the cluster.
INPUTS = ("references", "id", "fields")

_WARM_UP_ARTICLES = ["Rain fell on the town. The town flooded.", "Rain shut the town."]
_warmed_up_specs: set[str] = set()


class ExtractiveMethod(System):
    """An option's value may define `holds_model`, `digest` and `was_fitted_on(references)`."""

    is_extractive = True

    def __init__(self, function: Function, options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        parameters = list(get_parameters(resolve_function(function)))[1:]
        self._input_names = [name for name in INPUTS if name in parameters]
        self.reads_references = "references" in parameters
        self.used_fields = None if "fields" in parameters else ()
        self._models = [value for value in options.values() if hasattr(value, "was_fitted_on")]
        digests = [value.digest for value in options.values() if hasattr(value, "digest")]
        self.fingerprint = "+".join(digests) or None
        if any(getattr(value, "holds_model", False) for value in options.values()):
            self.execution = Execution.MODEL

    def rank(
        self,
        cluster: Cluster,
        references: Sequence[str] = (),
        example_id: str = "1",
        fields: Mapping[str, Any] = frozendict(),
    ) -> Floats | Selector:
        """Return a score per sentence, or a selector."""
        if not len(cluster):
            return np.zeros(0)
        if self.is_user_code:
            cluster = cluster.copy()  # the other methods share the original
        arguments = self._options
        if self._input_names:
            inputs = {
                "references": list(references) or [""],
                "id": example_id,
                "fields": copy.deepcopy(dict(fields)) if self.used_fields is None else {},
            }
            arguments = arguments | {name: inputs[name] for name in self._input_names}
        ranking = self._function(cluster, **arguments)
        if callable(ranking):
            return ranking
        scores = np.array(ranking, np.float64)
        if scores.shape != (len(cluster),):
            raise ValueError(
                f"the method returned scores of shape {scores.shape}: "
                f"return one number for each of the {len(cluster)} sentences"
            )
        if np.count_nonzero(np.isnan(scores)):
            raise ValueError(
                f"the method returned NaN for sentence {np.isnan(scores).argmax()}: "
                f"return one number for each of the {len(cluster)} sentences"
            )
        return scores

    def start(self) -> None:
        resolve_function(self._function)
        if not self.is_user_code and self.spec not in _warmed_up_specs:
            cluster = prepare_cluster(_WARM_UP_ARTICLES, Preparation(), find_language("en"))
            example = Example("1", _WARM_UP_ARTICLES, _WARM_UP_ARTICLES[1:], cluster=cluster)
            self._summarize(example, [Budget("words", 10)])
            _warmed_up_specs.add(self.spec)

    def get_example_flags(self, example: Example) -> tuple[str, ...]:
        for model in self._models:
            if model.was_fitted_on(example.references):
                return (FITTED,)
        return ()

    def generate(
        self, examples: Sequence[Example], budgets: Sequence[Budget], timeout: float | None = None
    ) -> list[list[Output]]:
        return [self._summarize(example, budgets) for example in examples]

    def _summarize(self, example: Example, budgets: Sequence[Budget]) -> list[Output]:
        """Each output's `seconds` is the time that its budget would take alone."""
        cluster = example.prepared()
        start = _read_clock(cluster)
        try:
            ranking = self.rank(cluster, example.references, example.id, example.fields)
        except (Exception, SystemExit) as error:
            return [self._build_failure(error, _read_clock(cluster) - start)] * len(budgets)
        ranking_seconds, outputs = _read_clock(cluster) - start, []
        for budget in budgets:
            start = _read_clock(cluster) - ranking_seconds
            try:
                summary = select_summary(cluster, ranking, budget, self.keep_repeats)
            except (Exception, SystemExit) as error:
                outputs.append(self._build_failure(error, _read_clock(cluster) - start))
            else:
                seconds = _read_clock(cluster) - start
                origins = get_origins(cluster, summary.indices)
                outputs.append(Output(summary.sentences, origins, None, seconds))
        return outputs

    def _build_failure(self, error: BaseException, seconds: float) -> Output:
        reraise_keyboard_interrupt(error)
        if isinstance(error, SumbenchError) and not self.is_user_code:
            raise error  # a configuration error, which would affect every example
        return Output([], [], format_exception(error), seconds)


def _read_clock(cluster: Cluster) -> float:
    """Return seconds on a clock that excludes the computation of shared cluster attributes."""
    return time.perf_counter() - cluster.shared_seconds
