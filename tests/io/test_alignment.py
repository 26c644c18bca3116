"""The alignment check rejects shifted and shuffled outputs, and never a system that is only bad."""

import gzip
import random
from functools import cache

import pytest

from sumbench import SumbenchError
from sumbench.io.alignment import validate_alignment

ALPHABETS = {
    "latin": "abcdefghijklmnopqrstuvwxyz",
    "cyrillic": "абвгдежзиклмнопрстуфхцчшэюя",
    "han": "".join(map(chr, range(0x4E00, 0x5600))),
}


@cache
def build_vocabulary(script, length):
    generator = random.Random(0)
    return ["".join(generator.choices(ALPHABETS[script], k=length)) for _ in range(2000)]


def build_texts(row_count, word_count, script="latin", seed=0):
    """Texts of random words, drawn with Zipf's frequencies."""
    generator = random.Random(seed)
    length, separator = (2, "") if script == "han" else (6, " ")
    words = build_vocabulary(script, length)
    weights = [1 / (rank + 5) for rank in range(len(words))]
    return [
        separator.join(generator.choices(words, weights, k=word_count)) for _ in range(row_count)
    ]


def validate(outputs, references):
    validate_alignment("mine", outputs, [[reference] for reference in references])


def build_system(references, script):
    """Half of each reference, and as many unrelated words."""
    noise = build_texts(len(references), 8, script, seed=1)
    pairs = zip(references, noise, strict=True)
    return [f"{reference[: len(reference) // 2]} {extra}" for reference, extra in pairs]


@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("row_count", [6, 30, 500])
def test_shift_and_shuffle_are_rejected(script, row_count):
    references = build_texts(row_count, 16, script)
    outputs = build_system(references, script)
    validate(outputs, references)
    with pytest.raises(SumbenchError, match="shifted by 1"):
        validate([*outputs[1:], ""], references)
    with pytest.raises(SumbenchError, match=r"different order.*--id-field"):
        validate(outputs[::-1], references)


@pytest.mark.parametrize("missing_row", [100, 400, 490])
def test_shift_from_a_missing_line_is_rejected(missing_row):
    references = build_texts(500, 16)
    outputs = build_system(references, "latin")
    with pytest.raises(SumbenchError, match="shifted by 1"):
        validate([*outputs[:missing_row], *outputs[missing_row + 1 :], ""], references)


@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("word_count", [1, 3, 30])
@pytest.mark.parametrize("row_count", [1, 3, 4, 8, 40])
def test_bad_systems_are_accepted(script, word_count, row_count):
    for seed in range(3):
        references = build_texts(row_count, word_count, script, seed)
        words, generator = " ".join(references).split(), random.Random(seed)
        systems = [
            build_texts(row_count, word_count, script, seed + 100),
            [references[0]] * row_count,
            [""] * row_count,
        ]
        if script != "han":
            systems.append([" ".join(generator.choices(words, k=word_count)) for _ in references])
        for outputs in systems:
            assert validate(outputs, references) is None


def test_rows_that_share_a_source_are_accepted():
    references = build_texts(200, 16)
    assert validate([references[row | 1] for row in range(200)], references) is None


def read_lines(path):
    return gzip.decompress(path.read_bytes()).decode().split("\n")[:600]


@pytest.mark.parametrize("system", ["lexrank", "hi-map"])
def test_real_outputs(shared, system):
    references = read_lines(shared / "data/outputs/references.txt.gz")
    outputs = read_lines(shared / f"data/outputs/{system}.txt.gz")
    validate(outputs, references)
    validate(outputs[:300], references[300:])  # unrelated news
    with pytest.raises(SumbenchError, match="shifted by 2"):
        validate(outputs[2:], references[:-2])
    with pytest.raises(SumbenchError, match="different order"):
        validate(random.Random(0).sample(outputs, len(outputs)), references)
