"""Removes published envelopes from the text of a model's output.

Only a prefix (the prompt's turns, reasoning) or a wrapper around the whole text is ever dropped.
A tag in the middle of a text hides nothing, so padding a summary always costs precision.
"""

import re
from enum import Enum, auto
from functools import lru_cache

import msgspec

from sumbench.errors import SumbenchError
from sumbench.text.cleaning.markers import join_segments, replace_sentence_markers
from sumbench.text.extraction.responses import unwrap_response

# Replaces a word that the model failed to write: it counts as a token, and matches no reference.
UNKNOWN_WORD = "UNKTOKEN"

# The patterns are strings, so that `re` compiles each only when a text needs it.
_TERMINAL_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B)"
_UNKNOWN = r"<(?:(?i:unk|mask)|\|unk\||(?:unk|mask)_[0-9]{1,3})>|\[(?:UNK|MASK)\]"
_PADDING = r"<(?:(?i:pad|blank)|extra_id_[0-9]{1,2})>|\[(?:PAD|gMASK)\]"
_START = (
    rf"(?:\s|{_PADDING}|</?s>|<(?:bos|sop)>"
    r"|<[|｜](?:begin.of.(?:text|sentence)|startoftext)[|｜]>)*+"
)
_ELEMENT = r"(?s)<(\w{2,40})>(.*)</\1>"
_FENCE = r"(?s)(`{3,10}+|~~~)(?:[\w-]{0,20} ?\r?\n|json(?=\W))?(.*)\1"

_HEADER = r"<(?:\|(?:im_start|start_header_id|start_of_role|start)\||\|turn|start_of_turn)> ?"
_PROMPT_HEADER = rf"{_HEADER}(?:user|system|developer)\b|<[|｜](?i:user|system)[|｜]>|\[INST\]"
_ASSISTANT_HEADER = (
    rf"{_HEADER}(?:assistant|model)\b(?:<\|(?:end_header_id|end_of_role|im_sep)\|>)?"
    r"|<[|｜](?i:assistant)[|｜]>|\[/INST\]"
)

_THINK = r"(?i:(?:\w{1,20}:)?(?:think|thinking|thoughts?|reasoning|scratchpad))"
_REASONING_START = (
    rf"<{_THINK}>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|<\|channel\|?>(?:analysis|thought)"
)
_REASONING_END = (
    rf"</{_THINK}>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>"
    r"|<\|channel\|>final|<channel\|>|\[BEGIN FINAL RESPONSE\]"
)
# Reasoning delimited by plain text: gpt-oss without its special tokens, Granite, Ollama's CLI.
_PLAIN_DELIMITERS = {
    "analysis": "assistantfinal",
    "assistantanalysis": "assistantfinal",
    "assistantfinal": "assistantfinal",
    "Here is my thought process:": "Here is my response:",
    "Thinking...\n": "...done thinking.",
}
_ENVELOPE_PREFIXES = ("{", "[", "<", "```", "~~~", *_PLAIN_DELIMITERS)

# Tokens and tags that start or end a text, a turn or an answer.
_BOUNDARY = (
    rf"{_ASSISTANT_HEADER}"
    r"|</?s> ?(?:[a-z]{2}_[A-Z]{2}|[a-z]{3}_[A-Z][a-z]{3})\b"  # mBART's and NLLB's language
    r"|<\|channel\|>final|<[|｜][^\s<>]{1,40}>|<\w{1,40}\|>"
    r"|</?(?i:[bes]os|eo[tpd]|sop|sep|cls|(?:start|end)(?:_of_\w{1,20})?)>|</?s>"
    r"|</?(?i:(?:final_?)?(?:answer|summary|response|output)|final|result|solution)>"
    r"|<(?:unused_?\d+|0x0A)>"
    r"|\[(?:CLS|SEP|[BES]OS|INST|unused\d+|end of text|END FINAL RESPONSE)\]"
)
# Candidates for all tokens above. `re` scans quickly only for a single first character.
_TAG_BY_BRACKET = {
    "<": re.compile(r"(<[^<>]{1,45}>)(?: ?\1)*+"),  # a run of padding is one match
    "[": re.compile(r"\[[^\[\]]{3,22}\]"),
}


class _TagType(Enum):
    PADDING = auto()
    UNKNOWN = auto()
    DELIMITER = auto()  # of a text, a turn, an answer or reasoning
    TEXT = auto()


def extract_summary(text: str) -> str:
    """Return the words of a model's output that are scored, with a line break for each marker."""
    return replace_sentence_markers(_remove_envelopes(text))


def has_model_tokens(text: str) -> bool:
    """Whether extraction removes more from `text` than its sentence markers."""
    tags = _find_tags(text)
    return bool(tags) or (_may_have_envelope(text, tags) and _remove_envelopes(text) != text)


def compile_extract_pattern(pattern: str) -> re.Pattern[str]:
    """Validate and compile the value of --extract, in which `.` also matches a line break."""
    try:
        compiled = re.compile(pattern, re.DOTALL)
    except re.error as error:
        raise SumbenchError(
            f"--extract '{pattern}' is not a regular expression: {error}."
        ) from None
    if not compiled.groups:
        raise SumbenchError(f"--extract '{pattern}' has no group: put (...) around the summary.")
    return compiled


def search_extract_pattern(text: str, pattern: str) -> re.Match[str] | None:
    """Prefer a match after the reasoning, which often holds drafts in the requested format."""
    compiled = compile_extract_pattern(pattern)
    return compiled.search(strip_reasoning(text)) or compiled.search(text)


def apply_extract_pattern(text: str, pattern: str) -> str:
    """Return the first group of `pattern`, or the full text if the pattern does not match."""
    match = search_extract_pattern(text, pattern)
    return (match[1] or "").strip() if match else text


@lru_cache(maxsize=4096)
def _classify_tag(tag: str) -> _TagType:
    if re.fullmatch(_PADDING, tag):
        return _TagType.PADDING
    if re.fullmatch(_UNKNOWN, tag):
        return _TagType.UNKNOWN
    is_delimiter = re.match(_BOUNDARY, tag) or re.match(f"{_REASONING_END}|{_HEADER}", tag)
    return _TagType.DELIMITER if is_delimiter else _TagType.TEXT


def _find_tags(text: str) -> dict[str, _TagType]:
    """Return the distinct special tokens in `text`, so that only their passes have to run."""
    tags: dict[str, _TagType] = {}
    for bracket, pattern in _TAG_BY_BRACKET.items():
        if bracket in text:
            for tag in dict.fromkeys(pattern.findall(text, text.find(bracket))):
                if (tag_type := _classify_tag(tag)) is not _TagType.TEXT:
                    tags[tag] = tag_type
    return tags


def _may_have_envelope(text: str, tags: dict[str, _TagType]) -> bool:
    return (
        text.lstrip().startswith(_ENVELOPE_PREFIXES)
        or _TagType.DELIMITER in tags.values()
        or "◁" in text
        or "\x1b" in text
    )


def _remove_envelopes(text: str) -> str:
    if _may_have_envelope(text, tags := _find_tags(text)):
        text = strip_reasoning(text)
        return _unwrap_text(_replace_tags(text, _find_tags(text)))
    return _replace_tags(text, tags) if tags else text


def strip_reasoning(text: str) -> str:
    """Remove terminal codes, the turns before the last assistant turn, and leading reasoning."""
    if "\x1b" in text:
        text = re.sub(_TERMINAL_CODE, "", text)
    if re.match(f"{_START}(?:{_PROMPT_HEADER}|{_ASSISTANT_HEADER})", text):
        text = re.split(_ASSISTANT_HEADER, text)[-1]
    stripped = text.lstrip()
    for opener, closer in _PLAIN_DELIMITERS.items():
        if stripped.startswith(opener) and closer in text:
            return text.partition(closer)[2].strip()
    if re.match(r"analysis[A-Z][a-z]", stripped):  # truncated before its final channel
        return ""
    return _remove_tagged_reasoning(text)


def _remove_tagged_reasoning(text: str) -> str:
    leading_start = re.compile(f"{_START}(?:{_REASONING_START})")
    end_tag, offset = re.compile(_REASONING_END), 0
    # Chat templates write the start tag into the prompt, so the first block may lack it.
    if (end := end_tag.search(text)) and not re.search(_REASONING_START, text[: end.start()]):
        offset = end.end()
    while start := leading_start.match(text, offset):
        if not (end := end_tag.search(text, start.end())):
            return ""  # truncated before the summary began
        offset = end.end()
    return text[offset:].strip() if offset else text


def _replace_tags(text: str, tags: dict[str, _TagType]) -> str:
    for tag, tag_type in tags.items():
        if tag_type is _TagType.PADDING:
            text = join_segments(" ", text.split(tag))
        elif tag_type is _TagType.UNKNOWN:
            text = f" {UNKNOWN_WORD} ".join([part.strip(" ") for part in text.split(tag)]).strip(
                " "
            )
    if _TagType.DELIMITER in tags.values():
        text = join_segments("\n", re.split(_BOUNDARY, text))
    return text


def _unwrap_text(text: str) -> str:
    """Remove an XML element, a code fence and a JSON value, where each encloses the full text."""
    inner = text.strip()
    if (match := re.fullmatch(_ELEMENT, inner)) and f"</{match[1]}>" not in match[2]:
        text = inner = match[2].strip()
    if (match := re.fullmatch(_FENCE, inner)) and match[1] not in match[2]:
        text = inner = match[2].strip()
    if not re.match(r'\{|\[\s*["{]', inner):
        return text
    try:
        inner = strip_reasoning(unwrap_response(msgspec.json.decode(inner)))
    except msgspec.DecodeError, SumbenchError, RecursionError, UnicodeError:
        return text  # `validate_outputs` rejects it if the system's other outputs are alike
    return _replace_tags(inner, _find_tags(inner))
