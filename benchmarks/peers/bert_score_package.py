"""bert-score on MODEL LAYER REFERENCES FILE...; each system's scores go to FILE.json."""

import json
import sys
from pathlib import Path

from bert_score import BERTScorer


def read_lines(path: str) -> list[str]:
    return Path(path).read_text("utf-8").split("\n")[:-1]


if __name__ == "__main__":
    model, layer, references, *paths = sys.argv[1:]
    scorer = BERTScorer(model, num_layers=int(layer))
    for path in paths:
        parts = scorer.score(read_lines(path), read_lines(references))
        Path(f"{path}.json").write_text(json.dumps([part.tolist() for part in parts]))
