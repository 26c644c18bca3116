"""Finds the speaker labels of a dialogue."""

import re
from collections.abc import Sequence

_SPEAKER_LABEL = re.compile(r"(?:\[[^\]]{1,30}\] ?)?((?:[^\W\d_]|#)[^:：.!?\n]{0,50}(?:: |：))")


def find_speaker_labels(sentences: Sequence[str]) -> dict[int, str]:
    """Return the prefix, such as `Agent: `, by sentence index, or {} if labels do not recur."""
    labels = {
        index: match[1]
        for index, sentence in enumerate(sentences)
        if (":" in sentence or "：" in sentence) and (match := _SPEAKER_LABEL.match(sentence))
    }
    return labels if len(labels) >= 2 * len(set(labels.values())) else {}
