"""rouge-score-rs on a reference file and system files. It receives presplit sentences."""

import sys
from pathlib import Path

from rouge_score_rs.rouge_scorer import RougeScorer


def read_summaries(path: str) -> list[str]:
    lines = Path(path).read_text("utf-8").split("\n")[:-1]
    return [line.replace(" newline_char", "").replace(" . ", " .\n") for line in lines]


if __name__ == "__main__":
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL", "rougeLsum"], use_stemmer=True)
    references = read_summaries(sys.argv[1])
    for path in sys.argv[2:]:
        scores = scorer.score_batch(references, read_summaries(path))
        print(sum(score["rouge1"].fmeasure for score in scores) / len(scores))
