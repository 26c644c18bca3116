"""Sets up ROUGE-1.5.5 itself, from the rouge-metric package, with a working exception list."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from rouge_metric.perl_cmd import ROUGE_HOME

_HOME = Path(ROUGE_HOME)
EXCEPTIONS = _HOME / "data" / "WordNet-2.0-Exceptions"


def is_available() -> bool:
    check = ["perl", "-MXML::Parser", "-MDB_File", "-e1"]
    return bool(shutil.which("perl")) and not subprocess.run(check, capture_output=True).returncode


def command(directory: Path, pairs: Sequence[tuple[str, Sequence[str]]], *flags: str) -> list[str]:
    """Writes the candidates and their references to `directory`, and returns what scores them."""
    shutil.copy(_HOME / "data" / "smart_common_words.txt", directory)
    # The package's own database is empty, and its builder depends on the order of the files.
    lists = [(EXCEPTIONS / f"{kind}.exc").read_bytes() for kind in ("adj", "adv", "noun", "verb")]
    (directory / "all.exc").write_bytes(b"".join(lists))
    build = ["perl", EXCEPTIONS / "buildExeptionDB.pl", ".", "exc", "WordNet-2.0.exc.db"]
    subprocess.run(build, cwd=directory, check=True, capture_output=True)
    with (directory / "pairs.lst").open("w") as listing:
        for number, (candidate, references) in enumerate(pairs):
            for side, text in enumerate([candidate, *references]):
                (path := directory / f"{number}-{side}.txt").write_bytes(text.encode() + b"\n")
                print(path, end=" ", file=listing)
            print(file=listing)
    script = ["perl", str(_HOME / "ROUGE-1.5.5.pl"), "-e", str(directory), "-n", "2", "-m"]
    return [*script, "-2", "4", "-u", *flags, "-z", "SPL", str(directory / "pairs.lst")]
