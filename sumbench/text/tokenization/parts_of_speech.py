"""Coarse parts of speech, from TextBlob's pattern tagger, which ships its own lexicon."""

import re

import numpy as np
lazy from textblob.en import parser

from sumbench.text.cluster import Cluster

_TOKEN = re.compile(r"[^\W_]+")
_CLASSES = {"NN": "N", "VB": "V", "JJ": "J"}


def tag_parts_of_speech(cluster: Cluster) -> str:
    """Return a letter per token: N (noun), V (verb), J (adjective) or - (stop word or other).

    The tagger is English. In other languages every word but a stop word counts as a noun.
    """
    letters = np.full(len(cluster.terms), b"N")
    if cluster.language.code == "en":
        for start, end, sentence in zip(
            cluster.token_starts, cluster.token_starts[1:], cluster.sentences, strict=False
        ):
            tagged = _tag_sentence(sentence)
            if len(tagged) == end - start:  # else its script is not one that the tagger knows
                letters[start:end] = np.frombuffer(tagged.encode(), "S1")
    letters[~cluster.is_content] = b"-"
    return letters.tobytes().decode()


def _tag_sentence(sentence: str) -> str:
    tags = parser.find_tags(_TOKEN.findall(sentence))
    return "".join(_CLASSES.get(tag[:2], "-") for _, tag in tags)
