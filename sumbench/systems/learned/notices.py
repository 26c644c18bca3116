"""Finds captions and a web site's own notices that look like prose, by their English wording."""

import re
from functools import cache

import numpy as np

from sumbench.text.cluster import Cluster
from sumbench.utils.arrays import Bools

# A pattern is tried only on sentences that contain one of its trigger words, which is far faster.
_PATTERNS = {
    "photo photos image picture photograph frame": (
        r"(?i)^(in )?this\b[^,]{0,40}(,[^,]{0,30}){0,2}\b(photo|image|picture|frame)"
        r"|\b(file|undated|handout) (photo|image|picture)"
        r"|\b(photo|image|picture|photograph)s?( (by|courtesy|credit|provided|copyright|via)\b|:)"
    ),
    "pictured getty caption slideshow enlarge embed autoplay javascript reprints": "",
    "left right center centre": r"[,(] ?(far |top |from )?(left|right|center|centre)[,)]",
    "monday tuesday wednesday thursday friday saturday sunday": (
        r"[a-z]day,? [A-Z][a-z]+\.? \d+, \d{4}"  # agencies date a caption in full
    ),
    "close skip advertisement": r"^(CLOSE|Skip|Advertisement|ADVERTISEMENT)\b",
    "1 2 3": r"^(Image |Photo )?\d+ (of|/) \d+ [A-Z]",
    "click tap": r"(?i)^(click|tap)\b|\b(click|tap) (here|below|through)|please click",
    "sign subscribe": r"(?i)^(sign (up|in)|subscribe)\b|\b(please|now to) (sign|subscribe)",
    "browser cookies subscription subscriber subscribers newsletter newsletters inbox alerts": (
        r"(?i)\b(you|your|our|please|we use|get)\b"
    ),
    "page site website": r"(?i)\b(this|our) (page|site|website)\b|\bpage (you|not found)",
    "reserved redistributed": r"(?i)rights reserved|or redistributed",
    "privacy terms": r"(?i)\b(our|your)\b.*\b(privacy policy|terms of (use|service))",
    "follow": r"^Follow\b|\b[Ff]ollow (us|me) on",
    "contributed": r"contributed (to this|report)",
    "story article post": (
        r"(?i)\bthis (story|article|post)\b.*\b(updated|corrected|published|appeared|misstated)"
        r"|^story (continues|highlights)|\bread the (full|whole|rest|original)"
    ),
    "below above": r"(?i)\b(watch|see|read|check|find|video|clip)\b.*\b(below|above) ?[.:()]",
    "information details": r"^For (more|further) (information|details)",
    "reporter writer editor": r"^[A-Z]\w+ [A-Z][\w-]+ is an? (\w+ )?(reporter|writer|editor)\b",
    # A web archive's description of itself, captured instead of the page.
    "crawl crawls crawled crawling wayback": r"(?i)\b(archive|web|wayback|seed|sites|data)",
    "collection collections": r"(?i)\b(web ?(sites|pages|archive)|this collection)",
}
_PATTERN_IDS = {word: index for index, words in enumerate(_PATTERNS, 1) for word in words.split()}


@cache
def _compile_pattern(pattern_id: int) -> re.Pattern[str]:
    return re.compile(list(_PATTERNS.values())[pattern_id - 1])


def _get_pattern_id(word: str) -> int:
    return _PATTERN_IDS.get(word, 0)


def find_notices(cluster: Cluster, is_quoted: Bools) -> Bools:
    """Per sentence: whether a pattern matches it. Tokens flagged in `is_quoted` trigger none."""
    is_notice = np.zeros(len(cluster), np.bool_)
    if cluster.language.code == "en":
        pattern_ids = cluster.lexicon.map_words(_get_pattern_id).take(cluster.word_ids)
        tokens = ((pattern_ids > 0) & ~is_quoted).nonzero()[0]
        sentences = cluster.token_sentences[tokens].tolist()
        for sentence, pattern_id in set(zip(sentences, pattern_ids[tokens].tolist(), strict=True)):
            if _compile_pattern(pattern_id).search(cluster.get_sentence(sentence)):
                is_notice[sentence] = True
    return is_notice
