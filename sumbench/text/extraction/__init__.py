"""Extracts the summary from a model's output, for files, endpoints and local models alike.

`unwrap_response` reduces a parsed response to its raw text, which a run stores. `validate_outputs`
rejects scaffolding that has no known format. `extract_summary` gives the text that is scored.
"""

from sumbench.text.extraction.responses import (
    FailedRequestError,
    UnknownEnvelopeError,
    unwrap_response,
)
from sumbench.text.extraction.scaffolding import validate_outputs
from sumbench.text.extraction.summary import (
    UNKNOWN_WORD,
    apply_extract_pattern,
    compile_extract_pattern,
    extract_summary,
    has_model_tokens,
    strip_reasoning,
)

__all__ = [
    "UNKNOWN_WORD",
    "FailedRequestError",
    "UnknownEnvelopeError",
    "apply_extract_pattern",
    "compile_extract_pattern",
    "extract_summary",
    "has_model_tokens",
    "strip_reasoning",
    "unwrap_response",
    "validate_outputs",
]
