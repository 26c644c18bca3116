"""sumy with its English stemmer and stop words. As a program: five methods on a file."""

import json
import sys
from pathlib import Path
from typing import Any

from sumy.nlp.stemmers import Stemmer
from sumy.nlp.tokenizers import Tokenizer
from sumy.parsers.plaintext import PlaintextParser
from sumy.summarizers import kl, lex_rank, lsa, luhn, sum_basic, text_rank
from sumy.utils import get_stop_words

FIVE = ("luhn", "lsa", "textrank", "lexrank", "sumbasic")
_CLASSES = {
    "luhn": luhn.LuhnSummarizer,
    "lsa": lsa.LsaSummarizer,
    "textrank": text_rank.TextRankSummarizer,
    "lexrank": lex_rank.LexRankSummarizer,
    "sumbasic": sum_basic.SumBasicSummarizer,
    "kl": kl.KLSummarizer,
}
_TOKENIZER, _STEMMER, _STOP_WORDS = (
    Tokenizer("english"),
    Stemmer("english"),
    get_stop_words("english"),
)


def parse_document(text: str) -> Any:
    return PlaintextParser.from_string(text.replace("|||||", "\n\n"), _TOKENIZER).document


def summarize(document: Any, method: str) -> Any:
    summarizer = _CLASSES[method](_STEMMER)
    summarizer.stop_words = _STOP_WORDS
    return summarizer(document, 6)


if __name__ == "__main__":
    for line in Path(sys.argv[1]).read_bytes().splitlines():
        document = parse_document(json.loads(line)["document"])
        for method in FIVE:
            summarize(document, method)
