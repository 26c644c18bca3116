"""Every column that a table can show. `--columns`, `--sort` and `check` use these names."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

from sumbench.errors import build_unknown_name_error
from sumbench.metrics.metric import Column
from sumbench.reports.model import ResultTable, SystemResult
from sumbench.storage.schema import POSITION_MEASURES

type Direction = Literal["higher", "lower", "neither"]
type ScorePart = Literal["mean", "p", "r", "margin", "examples"]
# Takes a system and the number of examples in its table or slice.
type Getter = Callable[[SystemResult, int], float | None]


class TableColumn(NamedTuple):
    name: str
    label: str
    description: str
    getter: Getter
    format_spec: str = ".1f"
    better: Direction = "neither"
    scale: float = 1.0
    unit: str = ""
    # For a metric's column: the name of the score, and which of its values this is.
    score: str | None = None
    part: ScorePart | None = None
    aliases: tuple[str, ...] = ()
    csv_keys: tuple[str, ...] = ()  # if the CSV has it under another name than `name`
    measure: str = ""  # its key in `SystemResult.missing_counts`

    def get_value(self, system: SystemResult, example_count: int) -> float | None:
        """Return the value in the units that the table shows."""
        value = self.getter(system, example_count)
        return None if value is None else value * self.scale

    def format_value(self, value: float, signed: bool = False) -> str:
        sign = "+" if signed or self.part == "margin" else ""
        return format(value, f"{sign}z{self.format_spec}") + self.unit


def _build_getter(attribute: str) -> Getter:
    return lambda system, _: getattr(system, attribute)


def _compute_mean_seconds(system: SystemResult, example_count: int) -> float | None:
    return None if system.seconds is None else system.seconds / example_count


def _compute_over_budget_fraction(system: SystemResult, example_count: int) -> float | None:
    generated_count = max(1, example_count - system.failed)
    return None if system.over_budget is None else system.over_budget / generated_count


def _compute_depth(system: SystemResult, _: int) -> float | None:
    if not system.positions:
        return None
    return sum(fraction * (index + 0.5) / 5 for index, fraction in enumerate(system.positions))


def _build_count_column(name: str, label: str, description: str) -> TableColumn:
    return TableColumn(name, label, description, _build_getter(name), ",.0f", "lower", measure=name)


def _build_latency_column(name: str, label: str, description: str) -> TableColumn:
    getter = _build_getter(name)
    return TableColumn(name, label, description, getter, ".2f", "lower", 1, " s", measure="seconds")


WORDS = TableColumn("words", "Words", "The mean length of a summary.", _build_getter("words"))
FAILED = _build_count_column("failed", "Failed", "The number of failed summaries.")
_OVER_BUDGET = TableColumn(
    "over_budget", "Over budget", "The fraction of generated summaries that exceed the budget.",
    _compute_over_budget_fraction, ".0f", "lower", 100, "%", aliases=("over",),
)  # fmt: skip
_COST = TableColumn(
    "cost", "Cost", "The mean cost of a summary, at the system's price= per million tokens.",
    _build_getter("cost"), ".6f", "lower", measure="cost",
)  # fmt: skip
# Shown after the scores, where they apply.
_DETAIL_COLUMNS = (
    TableColumn(
        "repeats", "Repeats", "The fraction of a summary's bigrams that repeat an earlier one.",
        _build_getter("repeated_bigrams"), ".1f", "lower", 100, "%", aliases=("repeated_bigrams",),
        csv_keys=("repeated_bigrams",), measure="repeated_bigrams",
    ),
    TableColumn(
        "articles", "Articles", "The mean number of articles that a summary copies from.",
        _build_getter("articles"), measure="articles",
    ),
    TableColumn(
        "depth", "Depth",
        "The mean position of the selected sentences in their articles: 10% is the first fifth.",
        _compute_depth, ".0f", scale=100, unit="%", csv_keys=POSITION_MEASURES, measure="articles",
    ),
    TableColumn(
        "ms", "ms", "The system's own time per example, in milliseconds.", _compute_mean_seconds,
        ".2f", "lower", 1000, aliases=("time",), csv_keys=("seconds",), measure="seconds",
    ),
    _build_latency_column("latency_median", "Latency", "The median time of a response."),
    _build_latency_column("latency_p95", "Latency p95", "The 95th percentile of response times."),
    _build_count_column("tokens_in", "Total tokens in", "The input tokens of all requests."),
    _build_count_column("tokens_out", "Total tokens out", "The output tokens of all responses."),
    _COST,
)  # fmt: skip
DETAIL_COLUMN_NAMES = frozenset(column.name for column in _DETAIL_COLUMNS)
# Shown only when `--columns` names them.
_OPTIONAL_COLUMNS = (
    TableColumn(
        "seconds", "Seconds", "The system's own time in total.", _build_getter("seconds"), ".2f",
        "lower", measure="seconds",
    ),
    FAILED,
    _build_count_column("empty", "Empty", "The number of summaries without a word."),
    _build_count_column("empty_replies", "Empty replies", "Empty without a failure or refusal."),
    _build_count_column("refused", "Refused", "The number of requests that a model refused."),
    _build_count_column("reply_cut", "Cut replies", "Responses truncated at the token limit."),
    _build_count_column("input_cut", "Cut inputs", "Sources truncated to fit a model."),
    _build_count_column("cached", "Cached", "The number of responses that came from the cache."),
)  # fmt: skip
GENERAL_COLUMNS = (WORDS, _OVER_BUDGET, *_DETAIL_COLUMNS, *_OPTIONAL_COLUMNS)


def _get_score_part(name: str, part: ScorePart, system: SystemResult, _: int) -> float | None:
    return getattr(system.scores[name], part) if name in system.scores else None


def _choose_format_spec(values: Sequence[float], min_fixed_point: float) -> str:
    """Return a format that shows four significant digits of the largest of `values`."""
    largest = max(map(abs, values), default=0)
    if largest == 0:
        return ".2f"
    if not min_fixed_point <= largest < 1e7:
        return ".3e"
    return f".{max(0, 3 - math.floor(math.log10(largest)))}f"


def build_score_columns(
    column: Column, format_spec: str = ".2f", margin_label: str | None = None
) -> list[TableColumn]:
    """Return the score's mean, precision and recall, margin (if labelled) and example count."""
    name, label = column.name, column.label or column.name
    mean = TableColumn(
        name, label, column.description, partial(_get_score_part, name, "mean"), format_spec,
        column.better, column.scale, score=name, part="mean", aliases=(column.main_value,),
        measure=name,
    )  # fmt: skip

    def build_part(part: ScorePart, part_label: str, description: str) -> TableColumn:
        return mean._replace(
            name=f"{name}_{part}", label=part_label, description=description,
            getter=partial(_get_score_part, name, part), part=part, aliases=(),
        )  # fmt: skip

    columns = [mean]
    if column.has_parts:
        columns.append(build_part("p", f"{label} P", f"The precision of {label}."))
        columns.append(build_part("r", f"{label} R", f"The recall of {label}."))
    if margin_label is not None:
        description = f"{label} minus that of random sentences of the same length."
        margin = build_part("margin", margin_label, description)
        columns.append(margin._replace(measure=margin.name))
    count = build_part("examples", f"{label} examples", f"The examples with a value of {label}.")
    return [*columns, count._replace(format_spec=",.0f", better="higher", scale=1, measure="")]


def list_columns(table: ResultTable) -> list[TableColumn]:
    columns: list[TableColumn] = []
    is_first_margin = True
    for column in table.columns:
        scores = [score for system in table.systems if (score := system.scores.get(column.name))]
        format_spec, margin_label = ".2f", None
        if column.scale != 100:
            means = [column.scale * score.mean for score in scores]
            format_spec = _choose_format_spec(means, min_fixed_point=1e-3)
        if any(score.margin is not None for score in scores):
            prefix = "" if is_first_margin else f"{column.label or column.name} "
            margin_label, is_first_margin = f"{prefix}vs random", False
        columns += build_score_columns(column, format_spec, margin_label)
    costs = [system.cost for system in table.systems if system.cost is not None]
    cost = _COST._replace(format_spec=_choose_format_spec(costs, min_fixed_point=1e-6))
    return [*columns, *(cost if column is _COST else column for column in GENERAL_COLUMNS)]


def _is_relevant(column: TableColumn, systems: Sequence[SystemResult]) -> bool:
    values = [value for system in systems if (value := column.getter(system, 1)) is not None]
    if not values:
        return False
    if column.name in ("articles", "depth"):
        is_informative = column.name == "depth" or max(values) > 1
        return is_informative and all(system.is_extractive for system in systems)
    if column.name == "ms":  # where every system has a latency, that says the same
        return any(system.latency_median is None for system in systems if system.seconds)
    return True


def list_default_columns(table: ResultTable, with_details: bool) -> list[TableColumn]:
    """Return the length, scores and first margin; the details too if requested or no score."""
    columns = list_columns(table)
    scores = [column for column in columns if column.part == "mean"]
    margins = [column for column in columns if column.part == "margin"]
    if margins:  # the first score ranks the systems, so it is one with a length check
        scores.sort(key=lambda column: column.score != margins[0].score)
    defaults = [WORDS, _OVER_BUDGET, *scores, *margins[:1]]
    if with_details or not scores:
        defaults += [c for c in columns if c.score is None and c.name in DETAIL_COLUMN_NAMES]
    return [column for column in defaults if _is_relevant(column, table.systems)]


def _normalize_name(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def find_column(name: str, columns: Sequence[TableColumn]) -> TableColumn | None:
    """Find a column by its exact name, else by its name, label or alias in any letter case."""
    normalized = _normalize_name(name)
    matches = [column for column in columns if column.name == name] or [
        column
        for column in columns
        if normalized in map(_normalize_name, (column.name, column.label, *column.aliases))
    ]
    return matches[0] if matches else None


def require_column(name: str, columns: Sequence[TableColumn], flag: str) -> TableColumn:
    if (column := find_column(name, columns)) is None:
        names = dict.fromkeys(column.name for column in columns if column.part != "examples")
        raise build_unknown_name_error(f"column in {flag}", name, names)
    return column
