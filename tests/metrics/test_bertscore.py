"""`bertscore` against the bert-score package, on small real models and tiny random ones."""

import numpy as np
import pytest

from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError
from sumbench.inference.encoder import Encoder
from sumbench.metrics.bertscore import DEFAULT_LAYERS, bertscore
from sumbench.metrics.metric import Summarized
from sumbench.systems.system import Output
from tests.helpers.support import build_sample_rows, write_file
from tests.helpers.tiny_models import save_tiny_model

pytestmark = pytest.mark.models

BERT, ROBERTA = "distilbert/distilbert-base-uncased", "FacebookAI/roberta-base"
VALUE_NAMES = ["bertscore_p", "bertscore_r", "bertscore_f"]
PAIRS = [
    *(
        (" ".join(row["document"].split()[:30]), [" ".join(row["summary"].split()[:30])])
        for row in build_sample_rows(4)
    ),
    ("The cat sat.", ["A dog stood there all day.", "The cat sat down on the mat.", "Cats."]),
    ("Yes", ["No"]),
    ("Große  Straße 😀", ["A wide [SEP] street </s>"]),
]


def start_metric(pairs=PAIRS, **options):
    metric = bertscore(**options)
    metric.configure("en", [references for _, references in pairs])
    metric.start()
    return metric


def build_item(summaries, references):
    return Summarized(Example("", [], references), list(map(Output.from_text, summaries)))


def compute_scores(pairs=PAIRS, **options):
    batch = [build_item([summary], references) for summary, references in pairs]
    values = start_metric(pairs, **options).score(batch).values
    return np.array([values[name] for name in VALUE_NAMES])


def compute_expected(model, layer, pairs=PAIRS, **options):
    import bert_score

    texts = map(list, zip(*pairs, strict=True))
    return np.array(bert_score.score(*texts, model, layer, nthreads=0, **options))


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("bert"), "bert")


@pytest.mark.parametrize(("model", "layer"), [(BERT, 5), (ROBERTA, 4)])
def test_scores_equal_bert_score(model, layer):
    expected, options = compute_expected(model, layer), {"model": model, "layer": layer}
    assert compute_scores(**options, precision="float32") == pytest.approx(expected, abs=1e-5)
    assert compute_scores(**options, precision="bfloat16") == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(
    "model_type", ["bert", "deberta", "deberta-v2", "longformer", "bart", "t5"]
)
def test_architecture_equals_bert_score(model_type):
    import transformers

    model = save_tiny_model(model_type, model_type)
    transformers.AutoTokenizer.from_pretrained(model, model_max_length=128).save_pretrained(model)
    # bert-score chooses the model class by the path, and lets padding match with a cosine of 0.
    expected = compute_expected(f"./{model_type}", 1, PAIRS[:4], batch_size=1)
    for precision, tolerance in (("float32", 1e-5), ("bfloat16", 0.03)):
        actual = compute_scores(PAIRS[:4], model=model, layer=1, precision=precision)
        assert actual == pytest.approx(expected, abs=tolerance)


def test_idf_and_baseline_equal_bert_score():
    path = write_file("base.csv", "LAYER,P,R,F\n0,0.1,0.1,0.1\n1,0.2,0.2,0.2\n2,0.4,0.5,0.45\n")
    options = {"rescale_with_baseline": True, "baseline_path": path, "lang": "en"}
    expected = compute_expected(BERT, 2, idf=True, **options)
    actual = compute_scores(model=BERT, layer=2, idf=True, baseline=str(path), precision="float32")
    assert actual == pytest.approx(expected, abs=1e-5)


def test_prefix_space_matches_bert_score_under_transformers_4(monkeypatch):
    monkeypatch.setattr(
        "bert_score.utils.sent_encode", lambda tokenizer, text: tokenizer.encode(f" {text}")
    )
    actual = compute_scores(model=ROBERTA, layer=1, prefix_space=True, precision="float32")
    assert actual == pytest.approx(compute_expected(ROBERTA, 1), abs=1e-5)


def test_default_layers_equal_bert_score():
    from bert_score.utils import model2layers

    expected = {(name.split("/")[-1], layer) for name, layer in model2layers.items()}
    assert DEFAULT_LAYERS.items() <= expected


@pytest.mark.parametrize("language", ["en", "zh", "tr", "de"])
def test_default_models_equal_bert_score(language, monkeypatch):
    from bert_score.utils import lang2model

    def raise_name(name):
        raise LookupError(name)

    monkeypatch.setattr("sumbench.inference.checkpoint.Checkpoint.resolve", raise_name)
    with pytest.raises(LookupError, match=f"{lang2model[language]}$"):
        bertscore().configure(language, [])


def test_long_texts_are_truncated_and_counted():
    metric = start_metric(model=BERT, layer=2, precision="float32")
    text = "The mill reopened on Friday. " * 100
    references = [text + "Rain.", "Mills."]
    values = metric.score([build_item([text, "mill " * 510], references)]).values
    expected = compute_expected(BERT, 2, [(text, references)])
    assert values["bertscore_f"][0] == pytest.approx(expected[2, 0], abs=1e-5)
    (note,) = metric.get_notes({name: np.array([column]) for name, column in values.items()})
    assert "1 of the summaries and 1 of the references" in note


def test_batch_size_changes_scores_only_by_rounding(tiny_bert):
    options = {"model": tiny_bert, "layer": 2, "precision": "float32"}
    expected = compute_scores(**options, batch_size=1)
    assert compute_scores(**options) == pytest.approx(expected, abs=1e-6)


def test_each_distinct_summary_and_reference_is_encoded_once(tiny_bert, monkeypatch):
    counts, map_states = [], Encoder.map_states

    def count_inputs(encoder, reduce, token_ids):
        counts.append(len(token_ids))
        return map_states(encoder, reduce, token_ids)

    monkeypatch.setattr(Encoder, "map_states", count_inputs)
    batch = [build_item(["One.", "Two.", "One."], ["Three.", "Four."])] * 2
    start_metric(model=tiny_bert, layer=1).score(batch)
    assert sum(counts) == 4


@pytest.mark.parametrize("summaries", [[""], ["", "The mill"]])
def test_empty_summary_scores_zero(tiny_bert, summaries):
    values = start_metric(model=tiny_bert, layer=1).score([build_item(summaries, ["A"])]).values
    assert [values[name][0] for name in VALUE_NAMES] == [0, 0, 0]


def test_signature_has_every_setting_that_affects_a_score():
    (signature,) = start_metric(model=BERT, layer=2, precision="bfloat16").signature.values()
    assert signature.startswith(f"{BERT}@")
    assert signature.endswith(",layer=2,precision=bfloat16,no-idf,not-rescaled")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layer": 7}, "from 0 to 3"),
        ({"baseline": "absent.csv"}, "cannot read baseline=absent.csv"),
        ({"baseline": "short.csv"}, "no valid row for layer 1"),
        ({"idf": True}, "only one distinct reference"),
        ({"device": "gpu"}, "device=gpu is invalid"),
    ],
)
def test_invalid_options_are_rejected_before_any_work(tiny_bert, options, message):
    write_file("short.csv", "LAYER,P,R,F\n0,0.1,0.1,0.1\n")
    with pytest.raises(SumbenchError, match=message):
        bertscore(model=tiny_bert, **{"layer": 1} | options).configure("en", [["The mill."]])
