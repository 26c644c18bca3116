"""The samples are model-written."""

import gzip
import json
import pickle
import subprocess
import sys
from itertools import repeat

import pytest

from sumbench import Scoring, score_pair
from sumbench.text.language import find_language
from sumbench.text.language_detection import resolve_language

SAMPLES = {
    "de": "Der Stadtrat hat den Bau einer neuen Brücke über den Fluss beschlossen.",
    "es": "El ayuntamiento aprobó ayer la construcción de un nuevo puente sobre el río.",
    "fr": "Le conseil municipal a voté hier la construction d'un nouveau pont sur le fleuve.",
    "nl": "De gemeenteraad heeft gisteren besloten om een nieuwe brug over de rivier te bouwen.",
    "tr": "Belediye meclisi dün nehir üzerine yeni bir köprü yapılmasına karar verdi.",
    "ru": "Городской совет вчера одобрил строительство нового моста через реку.",
    "ja": "市議会は昨日、川に新しい橋を架けることを決めた。",
    "zh": "市议会昨天决定在河上修建一座新的大桥，并使用 BIM 技术。",
    "th": "สภาเมืองอนุมัติให้สร้างสะพานแห่งใหม่ข้ามแม่น้ำ",
    "xx": "საკრებულომ გუშინ ახალი ხიდის მშენებლობა დაამტკიცა.",  # Georgian has no entry
}
ENGLISH = "The council said that it would build a new bridge over the river."


@pytest.mark.parametrize(("code", "text"), SAMPLES.items())
def test_detects_the_language(code, text):
    language = resolve_language("auto", [text])
    assert (language.code, language.detected) == (code, True)
    assert pickle.loads(pickle.dumps(language)) is find_language(language.key) is language


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["", "12 34"],
        ["cat sat mat", "w1 w2 w3"],
        ["José Mourinho joins Fenerbahçe", "Nadal beats Del Potro in Rio de Janeiro"],
        ["Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor."],
        [SAMPLES["ru"], ENGLISH, ENGLISH],
    ],
)
def test_weak_evidence_resolves_to_english(texts):
    assert resolve_language("auto", texts) is find_language("en")


def test_each_real_summary_alone_is_english(shared):
    rows = gzip.decompress((shared / "data/other/xsum.jsonl.gz").read_bytes()).splitlines()
    assert {resolve_language("auto", [json.loads(row)["summary"]]).code for row in rows} == {"en"}


def test_reads_only_a_sample_and_ignores_markup():
    page = f"<style>{'the { top: 0 } ' * 200}</style><p>{SAMPLES['de']}</p>"
    assert resolve_language("auto", repeat(page)).code == "de"
    assert resolve_language("French", repeat(page)) is find_language("fr")


def test_english_text_imports_no_multilingual_library():
    code = f"""import sys, sumbench
sumbench.summarize({ENGLISH + " “Fine,” I said."!r})
names = "py3langid", "icu4py", "sentencex", "sklearn", "sumbench.text.cleaning.html_text"
print([name for name in names if name in sys.modules])"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def compute_rouge1(candidate, reference, language="en", protocol="standard"):
    return score_pair(candidate, reference, Scoring(rouge=protocol), language)["rouge1"].f


def test_detected_language_selects_the_standard_stemmer():
    pair = "Суды отменили штрафы компаний.", "Суд отменил штраф компании."
    assert (compute_rouge1(*pair), compute_rouge1(*pair, "auto")) == (0, 1)


@pytest.mark.parametrize("protocol", ["google", "perl", "pltrdy"])
def test_detected_language_changes_no_other_protocol(protocol):
    pair = SAMPLES["fr"].replace("pont", "ponts"), SAMPLES["fr"]
    assert compute_rouge1(*pair, "auto", protocol) == compute_rouge1(*pair, "en", protocol)
    if protocol != "pltrdy":  # it never stems
        assert compute_rouge1(*pair, "fr", protocol) < compute_rouge1(*pair, "en", protocol)
