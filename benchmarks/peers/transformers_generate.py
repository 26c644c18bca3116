"""transformers' own `generate` on a JSON Lines file, in batches, as its documentation calls it."""

import json
import sys
from pathlib import Path

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

if __name__ == "__main__":
    name, data, batch_size, beams, max_tokens, out = sys.argv[1:]
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSeq2SeqLM.from_pretrained(name)
    settings = dict(model.config.task_specific_params["summarization"], num_beams=int(beams))
    prefix = settings.pop("prefix")
    texts = [prefix + json.loads(row)["document"] for row in Path(data).read_bytes().splitlines()]
    summaries = []
    for start in range(0, len(texts), int(batch_size)):
        batch = texts[start : start + int(batch_size)]
        inputs = tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
        tokens = model.generate(**inputs, **settings, max_new_tokens=int(max_tokens))
        summaries += tokenizer.batch_decode(tokens, skip_special_tokens=True)
    Path(out).write_text(json.dumps(summaries))
