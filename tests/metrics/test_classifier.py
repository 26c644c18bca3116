"""The classifier of `faithfulness` against plain transformers, on tiny random models."""

import pytest

from sumbench.errors import SumbenchError
from sumbench.inference.checkpoint import Checkpoint
from sumbench.metrics.entailment.formats import resolve_input_format

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from sumbench.metrics.entailment.classifier import ClaimClassifier  # noqa: E402
from sumbench.metrics.entailment.deberta import DebertaClassifier, is_deberta_v3  # noqa: E402

pytestmark = pytest.mark.models

TOKENS = "[PAD] [UNK] [CLS] [SEP] [MASK] the mill closed opened predict : answer yes no"
VOCABULARY = TOKENS.split()
PAIRS = [("the mill closed", "the mill opened"), ("the mill opened the mill", "closed")]
NLI_LABELS = {0: "neutral", 1: "contradiction", 2: "ENTAILMENT"}


def build_deberta(**overrides):
    options = {
        "vocab_size": len(VOCABULARY),
        "hidden_size": 16,
        "pooler_hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
        "initializer_range": 0.3,
        "relative_attention": True,
        "share_att_key": True,
        "position_biased_input": False,
        "position_buckets": 256,
        "norm_rel_ebd": "layer_norm",
        "pos_att_type": ["p2c", "c2p"],
    }
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(**options | overrides)
    return transformers.DebertaV2ForSequenceClassification(config).eval()


def build_t5():
    torch.manual_seed(0)
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(vocab_size=256, **sizes)
    return transformers.T5ForConditionalGeneration(config).eval()


@pytest.mark.parametrize("lengths", [[1], [7, 7], [300, 140, 2], [512]])
def test_deberta_logits_equal_those_of_transformers(lengths):
    model = build_deberta()
    assert is_deberta_v3(model.config)
    input_ids = torch.randint(len(VOCABULARY), (len(lengths), max(lengths)))
    mask = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).long()
    with torch.inference_mode():
        actual = DebertaClassifier(model).eval()(input_ids, mask)
        torch.testing.assert_close(actual, model(input_ids, mask).logits, atol=1e-4, rtol=0)


@pytest.mark.parametrize("override", [{"conv_kernel_size": 3}, {"position_biased_input": True}])
def test_other_deberta_variants_use_transformers(override):
    assert not is_deberta_v3(build_deberta(**override).config)


FACTCG = (
    '{}\n\nChoose your answer: based on the paragraph above can we conclude that "{}"?\n\n'
    "OPTIONS:\n- Yes\n- No\nI think the answer is "
)


@pytest.mark.parametrize(
    ("name", "build_model", "template"),
    [
        ("nli-model", lambda: build_deberta(id2label=NLI_LABELS), None),
        ("conv-model", lambda: build_deberta(id2label=NLI_LABELS, conv_kernel_size=3), None),
        ("FactCG-DeBERTa", build_deberta, FACTCG),
        ("MiniCheck-DeBERTa", build_deberta, "{}[SEP]{}"),
        ("MiniCheck-Flan-T5", build_t5, "predict: {}[SEP]{}"),
    ],
)
def test_log_odds_follow_each_published_format(name, build_model, template, tmp_path):
    model = build_model()
    tokenizer = transformers.BertTokenizer(
        {token: index for index, token in enumerate(VOCABULARY)},
        eos_token="[SEP]",
        model_input_names=["input_ids", "attention_mask"],
    )
    model.save_pretrained(tmp_path / name)
    tokenizer.save_pretrained(tmp_path / name)

    expected = []
    for pair in PAIRS:
        inputs = tokenizer(*([template.format(*pair)] if template else pair), return_tensors="pt")
        if build_model is build_t5:
            logits = model(**inputs, decoder_input_ids=torch.tensor([[0]])).logits[0, 0, [3, 209]]
        else:
            logits = model(**inputs).logits[0]
        expected.append(logits.softmax(0)[-1].logit().item())

    input_format = resolve_input_format("auto", name, model.config)
    checkpoint = Checkpoint.resolve(str(tmp_path / name))
    classifier = ClaimClassifier(checkpoint, input_format, "cpu", "float32")
    assert classifier.compute_log_odds(PAIRS) == pytest.approx(expected, abs=1e-3)


def test_an_unknown_format_is_rejected_unless_named():
    config = build_deberta().config
    with pytest.raises(SumbenchError, match=r"no label named entailment.*format=factcg"):
        resolve_input_format("auto", "./checker", config)
    assert resolve_input_format("factcg", "./checker", config).name == "factcg"
    with pytest.raises(SumbenchError, match="2 labels"):
        resolve_input_format("minicheck", "./checker", build_deberta(id2label=NLI_LABELS).config)
