"""The input formats of entailment models and of published fact checkers."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from sumbench.errors import SumbenchError

FormatName = Literal["auto", "nli", "minicheck", "factcg"]

T5_ANSWER_TOKEN_IDS = [3, 209]  # MiniCheck-Flan-T5's first token for "0" and for "1"
# The texts that these models were trained on: Tang et al. 2024 and Lei et al. 2025.
_TEMPLATES = {
    "minicheck": "{evidence}{eos}{claim}",
    "factcg": (
        "{evidence}\n\nChoose your answer: based on the paragraph above can we conclude that "
        '"{claim}"?\n\nOPTIONS:\n- Yes\n- No\nI think the answer is '
    ),
}
_INTERJECTION = re.compile(r"\b(No), (\w)")
_MINUS_SIGN = re.compile(r"(?<![^\s($£€])[-−](?=[$£€]?\d)")


def spell_out_punctuation(text: str) -> str:
    """Rewrite the punctuation that reverses a statement and that models overlook."""
    text = _INTERJECTION.sub(lambda match: f"{match[1]}. {match[2].upper()}", text)
    return _MINUS_SIGN.sub("minus ", text)


class InputFormat(NamedTuple):
    name: str
    supported_label: int
    template: str | None = None  # None: evidence and claim are the tokenizer's two sequences
    is_generative: bool = False

    def format_pairs(self, pairs: Sequence[tuple[str, str]], eos: str | None) -> list[list[str]]:
        """Return the tokenizer's positional arguments."""
        pairs = [
            (spell_out_punctuation(text), spell_out_punctuation(claim)) for text, claim in pairs
        ]
        if self.template is None:
            return list(map(list, zip(*pairs, strict=True)))
        fill = self.template.format
        return [[fill(evidence=text, claim=claim, eos=eos or " ") for text, claim in pairs]]


def resolve_input_format(name: FormatName, model_name: str, config: Any) -> InputFormat:
    """`auto` is `nli` for a model with an entailment label, or else the checker in its name."""
    labels = {label.lower(): int(index) for index, label in config.id2label.items()}
    entailment_labels = [index for label, index in labels.items() if label.startswith("entail")]
    if name == "nli" or (name == "auto" and entailment_labels):
        if entailment_labels:
            return InputFormat("nli", entailment_labels[0])
    elif checker := next(
        (key for key in _TEMPLATES if key in (model_name.lower() if name == "auto" else name)), None
    ):
        if checker == "minicheck" and config.model_type == "t5":
            return InputFormat(checker, 1, "predict: " + _TEMPLATES[checker], is_generative=True)
        if len(labels) != 2:
            raise SumbenchError(
                f"faithfulness: format={checker} requires a classifier with 2 labels, and "
                f"'{model_name}' has {len(labels)}: use format=nli for an entailment model."
            )
        return InputFormat(checker, 1, _TEMPLATES[checker])
    raise SumbenchError(
        f"faithfulness: '{model_name}' has no label named entailment: set model= to an entailment "
        "model, or add format=minicheck or format=factcg for one of those fact checkers."
    )
