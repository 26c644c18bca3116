"""Rejects a system whose outputs share scaffolding that `extract_summary` cannot remove.

A lead-in, headings and labelled sections such as "Issue:" are the system's own text.
"""

import operator
import re
from collections.abc import Sequence
from itertools import takewhile

from sumbench.errors import SumbenchError
from sumbench.text.extraction.summary import extract_summary, search_extract_pattern

_SAMPLE_SIZE = 24
# A verbatim run of this many words from the start of the source is an echo of a truncated prompt.
_MIN_ECHO_WORDS = 200

_LINE_START = r"(?:^|\n)[#*> ]{0,8}"
_LABEL_END = r"\*{0,2}(?:[:：]|[ \r]*\n)"
_ANSWER_LABEL = r"(?i:(?:final )?(?:answer|summary|response|output)|assistant|model|tl;? ?dr)"
_OTHER_LABEL = (
    r"(?i:thoughts?|thinking(?: process)?|reasoning|rationale|chain.of.thought|analysis|plan|draft"
    r"|instructions?|input|prompt|system|user|human|question|article|document|text|context)"
)
# For each kind: substrings of which the text must contain one, and its pattern. The substrings
# spare compiling and running the patterns on ordinary summaries.
_SCAFFOLDING = {
    "tags": (("</", "[/"), r"</[\w:-]{1,40}>|\[/[A-Z_]{2,40}\]"),
    "a JSON or Python object": (
        ("{", "="),
        r"""\{\s*["'][^"'\n]{1,40}["']\s*:|^(?:[\w.\[]{1,60}\()?\w{1,40}=["'\[]""",
    ),
    "a code fence": (("```",), "```"),
    "a status or field marker": (
        ("[", "\\", "==", "--", "<<"),
        r"\[(?:PASS|FAIL|ERROR|INFO|DEBUG|WARN(?:ING)?|ANSWER|OUTPUT|RESPONSE|SUMMARY)\]|\[\[ ##"
        r"|\\boxed\{|(?:==|--|<<) ?(?i:begin|start|end)\b[\w ]{0,20}(?:==|--|>>)",
    ),
    "the prompt": (
        ("ummari", "rite ", "ou are ", "nstruction"),
        r"(?i)^(?:please )?(?:summari[sz]e(?::| the | this | in )|write an? [^.\n]{0,60}"
        r"(?:summary|brief|abstract|headline)|you are an? [^.\n]{0,60}(?:assistant|summari)"
        r"|below is an instruction)",
    ),
    "a prompt or reasoning before the answer": (
        (":", "：", "assistant\n", "model\n", "#", "**"),
        rf"(?s)\A[#*> ]{{0,8}}{_OTHER_LABEL}{_LABEL_END}.*?[\s*.!?]{_ANSWER_LABEL}{_LABEL_END}",
    ),
    "text before an answer label": (
        (":",),
        r"(?i)(?<=[\n.!?])[#* ]{0,8}(?:tl;? ?dr|final (?:answer|summary|response))\*{0,2}:"
        # "Summary:" counts only after a passage that is no lead-in and no labelled section.
        r"|\A(?:(?!summar)[^:]){80,}?\n[#* ]{0,8}summary\*{0,2}:",
    ),
    "a log prefix": ((":",), r"\A\[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d"),
    "statistics": (
        (":",),
        rf"(?i){_LINE_START}[(\[]?(?:(?:total|prompt|completion) )?"
        r"(?:tokens(?: used)?|word count|confidence|latency|duration)\*{0,2}:\*{0,2} +\d",
    ),
}


def validate_outputs(
    name: str,
    texts: Sequence[str],
    sources: Sequence[str] | None = None,
    pattern: str | None = None,
) -> None:
    """Raise if half of the raw `texts` of the system `name` share one kind of scaffolding.

    `sources` has each example's articles as one text. Outputs that match `pattern`, the value of
    --extract, are accepted as they are.
    """
    step = max(1, len(texts) // _SAMPLE_SIZE)
    # Keyed by text, so that a constant output counts once.
    sample = {texts[index]: index for index in range(0, len(texts), step) if texts[index].strip()}
    evidence: dict[str, list[str]] = {}
    echoes: dict[str, str] = {}  # by continuation: a constant one is a sign-off, not a summary
    for text, index in sample.items():
        if pattern and search_extract_pattern(text, pattern):
            continue
        summary = extract_summary(text).strip()
        for kind, (substrings, scaffolding) in _SCAFFOLDING.items():
            if any(map(summary.__contains__, substrings)) and (
                match := re.search(scaffolding, summary)
            ):
                evidence.setdefault(kind, []).append(match[0])
        if sources and (continuation := _find_text_after_source(summary, sources[index])):
            echoes[continuation] = summary
    evidence["an echo of the source"] = list(echoes.values())
    for kind, matches in evidence.items():
        if len(matches) >= max(2, len(sample) / 2):
            raise SumbenchError(
                f"{name}: {len(matches)} of {len(sample)} sampled outputs contain {kind}, such as "
                f"{matches[0].strip()[:60]!r}, which would be scored as words: give --extract "
                "REGEX, whose first group is the summary, or --extract '(.*)' to score all of it."
            )


def _find_text_after_source(summary: str, source: str) -> str:
    """Return what follows a copy of the source, as in the output of transformers' `generate`.

    Nothing follows a plain copy, which is a bad summary and no echo.
    """
    if len(summary) < min(len(source), 4 * _MIN_ECHO_WORDS):
        return ""
    source_words = _split_words(source[: 2 * len(summary)])
    prefix = " ".join(source_words[:_MIN_ECHO_WORDS])
    text = " ".join(_split_words(summary))
    if not prefix or prefix not in text:
        return ""
    words = text[text.index(prefix) :].split()
    run_length = sum(takewhile(bool, map(operator.eq, words, source_words, strict=False)))
    all_words, continuation = _split_words(source), words[run_length:]
    is_extract = run_length < len(all_words) and " ".join(continuation[:5]) in " ".join(all_words)
    return "" if is_extract else " ".join(continuation)


def _split_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
