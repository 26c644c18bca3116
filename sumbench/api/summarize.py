"""`sumbench summarize`."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import closing, nullcontext, redirect_stdout

from sumbench.datasets.example import Example, split_articles
from sumbench.errors import SumbenchError, format_exception
from sumbench.io.streams import replace_surrogates
from sumbench.settings import Budget, Preparation, as_list, parse_budgets, validate_count
from sumbench.systems.extractive.method import ExtractiveMethod
from sumbench.systems.extractive.selection import Summary, select_summary
from sumbench.systems.registry import Algo, find_systems
from sumbench.text.language_detection import resolve_language
from sumbench.text.preparation import build_cluster, prepare_articles
from sumbench.utils.argument_types import validate_argument_types
lazy from sumbench.text.extraction import extract_summary

DEFAULT_ALGO = "learned"
_PATH_OR_URL = r"(?i)https?://\S+|\S+\.(txt|md|markdown|html?|pdf|docx?|jsonl?|[ct]sv|srt|vtt|gz)"


class Summarizer:
    """One system with one budget. A model is loaded once for any number of texts."""

    def __init__(
        self,
        algo: Algo = DEFAULT_ALGO,
        *,
        max_sentences: int | None = None,
        max_words: int | None = None,
        max_ratio: float | None = None,
        keep_repeats: bool = False,
        language: str = "auto",
        preparation: Preparation = Preparation(),
        seed: int = 0,
    ) -> None:
        budgets = parse_budgets(max_sentences, max_words, max_ratio) or [Budget("sentences", 6)]
        self._system, *other_systems = find_systems([algo])
        if len(budgets) > 1 or other_systems:
            raise SumbenchError(
                "summarize takes one --algo and one budget: compare several with run."
            )
        validate_count("--seed", seed, 0)
        if self._system.reads_references:
            raise SumbenchError(
                f"{self._system.name} needs a reference: use it with run, or choose another --algo."
            )
        resolve_language(language, [])  # rejects an unknown code before any file is read
        self._budget, self._keep_repeats, self._seed = budgets[0], keep_repeats, seed
        self._language, self._preparation = language, preparation

    def summarize_texts(self, texts: Sequence[str], title: str = "") -> Summary:
        """Summarize `texts` as the articles of one cluster."""
        articles = [article for text in texts for article in split_articles(text)]
        articles = prepare_articles(articles, self._preparation)
        language = resolve_language(self._language, articles)
        cluster = build_cluster(articles, self._preparation.splitter, language, title, self._seed)
        system = self._system
        if not isinstance(system, ExtractiveMethod):
            return self._generate(Example("1", articles, [], title, cluster=cluster))
        try:
            with redirect_stdout(sys.stderr) if system.is_user_code else nullcontext():
                return select_summary(
                    cluster, system.rank(cluster), self._budget, self._keep_repeats
                )
        except Exception as error:
            if not system.is_user_code:
                raise
            raise SumbenchError(
                f"{system.name} failed ({format_exception(error)}): fix the method."
            ) from error

    def _generate(self, example: Example) -> Summary:
        """The sentences of a generated summary have no scores and no indices."""
        system = self._system
        with redirect_stdout(sys.stderr):
            system.plan_requests([example], [self._budget])
            ((output,),) = system.generate([example], [self._budget])
        if output.error:
            raise SumbenchError(f"{system.name} failed ({output.error}): fix the cause, and retry.")
        return Summary(extract_summary(output.text).splitlines(), [], [])

    def close(self) -> None:
        self._system.release()


def _is_path_or_url(text: str) -> bool:
    if len(text) > 1024 or "\n" in text:
        return False
    return os.path.exists(text) or bool(re.fullmatch(_PATH_OR_URL, text))  # noqa: PTH110 (any text)


@validate_argument_types
def summarize(
    text: str | Sequence[str],
    algo: Algo = DEFAULT_ALGO,
    *,
    max_sentences: int | None = None,
    max_words: int | None = None,
    max_ratio: float | None = None,
    title: str = "",
    keep_repeats: bool = False,
    language: str = "auto",
    preparation: Preparation = Preparation(),
    seed: int = 0,
) -> Summary:
    """Summarize one text, or a list of articles, in 6 sentences unless a budget is given."""
    texts = replace_surrogates(as_list(text))
    for item in texts:
        if item.strip("./ ") and _is_path_or_url(item):
            raise SumbenchError(
                f"summarize(): text is the path or URL {item!r}: pass the content instead, as in "
                "Path(path).read_text(), or use the command sumbench summarize."
            )
    summarizer = Summarizer(
        algo,
        max_sentences=max_sentences,
        max_words=max_words,
        max_ratio=max_ratio,
        keep_repeats=keep_repeats,
        language=language,
        preparation=preparation,
        seed=seed,
    )
    with closing(summarizer):
        return summarizer.summarize_texts(texts, replace_surrogates(title))
