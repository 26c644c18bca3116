"""Multi-News (Fabbri et al. 2019): a file of sources and one of references, line by line."""

from sumbench.datasets.dataset import (
    Dataset,
    Published,
    RemoteFile,
    Repository,
    Split,
    build_published_row,
)
from sumbench.settings import Budget

_HUB = Repository.on_hub(
    "alexfabbri/multi_news", "713d9814275decacf84b5b7dbe7a4cd3d21fc8d9", "data"
)
_DRIVE = "https://drive.google.com/uc?id="
_DEAD_LINKS = (
    "These links are reported dead (https://github.com/Alex-Fabbri/Multi-News/issues/40), "
    "and --release cleaned has the same clusters in their original case."
)


def _build_cleaned_split(
    split: str, rows: int, source: tuple[int, str], target: tuple[int, str]
) -> Split:
    """`source` and `target` are each a size and a checksum."""
    files = [
        _HUB.file(f"{split}.src.cleaned", rows, *source),
        _HUB.file(f"{split}.tgt", rows, *target),
    ]
    return Split(files, rows)


def _build_preprocessed_split(split: str, rows: int, source_id: str, target_id: str) -> Split:
    """No checksums are published for this release."""
    source = RemoteFile(
        f"{split}.txt.src", _DRIVE + source_id, rows=rows, separator="story_separator_special_tag"
    )
    target = RemoteFile(f"{split}.txt.tgt", _DRIVE + target_id, rows=rows)
    return Split([source, target], rows, failure_note=_DEAD_LINKS)


_CLEANED = {
    "val": _build_cleaned_split(
        "val",
        5_622,
        source=(66_875_522, "f0a43902da366eea2b882e39ddd4c0975ad44aba6b61095a2ea90362e9e2bb65"),
        target=(7_295_302, "bb08a078e0cb2b8ca9cc0fe3bfbe9d4098dee706bd00eb97449155e41b880157"),
    ),
    "test": _build_cleaned_split(
        "test",
        5_622,
        source=(68_999_509, "138d3ac2dc899cbcd2e3745aaa94d1c1db55fb7058d9df4ba3ef2dac05a3a186"),
        target=(7_309_099, "fa97cf91a62ae82a0af6da88f2ddf8e06eb4e3b90f7971d8e0c516436518fae3"),
    ),
    "train": _build_cleaned_split(
        "train",
        44_972,
        source=(547_512_283, "627781c8ce55d528fcdacd495db45583a915e2d24b7983b0a5a6693ede933bb1"),
        target=(58_793_912, "e9e82b8f413b0f1ed4eb7c883f93bb744f829c218c1608b6ba7615d687d07121"),
    ),
}
_PREPROCESSED = {
    "val": _build_preprocessed_split(
        "val", 5_622, "1RzmVVqVMNWhjNTUWKeiBS-HW1UIqnXeS", "1fpLqEb4lQ2F0ooBzyBoVc-d2S1qh-euS"
    ),
    "test": _build_preprocessed_split(
        "test", 5_622, "1trAjuswWLs57rgJaC7ZQFFNik8-p77Qf", "1JTPHdYYEMm9-VFNWuDD2hGJARO-3fyXI"
    ),
    "train": _build_preprocessed_split(
        "train", 44_972, "166MtnlB8eEGpH6UZLKgGNsk9u6EDdQ8E", "1JniyQbgWdiS-tnDEweTlQxkFE9lRsQJU"
    ),
}

_FABBRI, _ZHONG, _TRUNCATED = "Fabbri et al. 2019", "Zhong et al. 2020", "about 500 tokens"
_PUBLISHED = [
    build_published_row("First-1", _FABBRI, 26.83, 7.25, _TRUNCATED, rougeSU4=6.46),
    build_published_row("First-2", _FABBRI, 35.99, 10.17, _TRUNCATED, rougeSU4=12.06),
    build_published_row("First-3", _FABBRI, 39.41, 11.77, _TRUNCATED, rougeSU4=14.51),
    build_published_row("LexRank", _FABBRI, 38.27, 12.70, _TRUNCATED),
    build_published_row("TextRank", _FABBRI, 38.44, 13.10, _TRUNCATED),
    build_published_row("MMR", _FABBRI, 38.77, 11.98, _TRUNCATED),
    build_published_row("Hi-MAP (abstractive)", _FABBRI, 43.47, 14.89, _TRUNCATED),
    build_published_row("Lead", _ZHONG, 43.08, 14.27, _TRUNCATED, rougeLsum=38.97),
    build_published_row(
        "MatchSum (supervised, extractive)", _ZHONG, 46.20, 16.51, _TRUNCATED, rougeLsum=41.89
    ),
    build_published_row("Oracle", _ZHONG, 49.06, 21.54, _TRUNCATED, rougeLsum=44.27),
    build_published_row(
        "SgSum (supervised, extractive)", "Chen et al. 2021", 47.36, 18.61, rougeLsum=43.13
    ),
    build_published_row(
        "PRIMERA (fine-tuned, abstractive)",
        "Xiao et al. 2022",
        49.9,
        21.1,
        "up to 4,096 tokens",
        rougeL=25.9,
    ),
]

multi_news = Dataset(
    name="multi-news",
    title="Multi-News",
    description="Clusters of news articles, with editors' summaries (Fabbri et al. 2019).",
    terms=(
        "For non-commercial research and education only. Using it accepts its terms: "
        "https://github.com/Alex-Fabbri/Multi-News/blob/master/LICENSE.txt"
    ),
    splits=_CLEANED,
    releases={"cleaned": _CLEANED, "preprocessed": _PREPROCESSED},
    budget=Budget("words", 250),
    published=Published(_PUBLISHED),
    reserved=True,
)
