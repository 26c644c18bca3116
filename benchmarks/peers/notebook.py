"""Runs the original notebook's cells on val.txt.src and val.txt.tgt in the working directory."""

import json
import sys
from pathlib import Path
from typing import Any

# Reading, the algorithm, the loop and the scoring. The others download, install or display.
CELLS = (11, 13, 16, 20, 22, 28)


def run_cells(notebook: Path) -> dict[str, Any]:
    cells, names = json.loads(notebook.read_bytes())["cells"], {}
    for index in CELLS:
        source = "".join(cells[index]["source"]).replace("nltk.download('punkt')", "")
        exec(source.replace("tqdm.notebook", "tqdm"), names)
    return names


def write_release(rows: list[dict[str, str]], directory: Path) -> None:
    """The rows in the layout that the notebook reads."""
    sources = (row["document"].replace("|||||", "story_separator_special_tag") for row in rows)
    targets = ("– " + row["summary"].removeprefix("– ") for row in rows)
    for name, texts in (("val.txt.src", sources), ("val.txt.tgt", targets)):
        (directory / name).write_text("".join(" ".join(t.split()) + "\n" for t in texts), "utf-8")


if __name__ == "__main__":
    run_cells(Path(sys.argv[1]))
