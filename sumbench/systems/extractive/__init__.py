"""The extractive methods, each a function in its own module, and their names."""

# Each name is that of a module and of its function.
BUILT_IN = (
    "lead", "first-k", "random", "qr", "leverage", "luhn", "lsa", "textrank", "lexrank",
    "sumbasic", "kl", "bm25", "teaser", "keyphrase", "mmr", "centroid", "pacsum", "submodular",
    "icsi", "coverage", "learned", "neural", "oracle",
)  # fmt: skip
CORE = tuple(name for name in BUILT_IN if name != "neural")  # need no extra and no download
DEFAULT = tuple(name for name in CORE if name not in ("icsi", "keyphrase"))
