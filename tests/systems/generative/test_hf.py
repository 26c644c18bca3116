"""`hf` against transformers' own `generate`, called on one example at a time."""

import weakref

import pytest

from sumbench.datasets.example import Example, split_articles
from sumbench.errors import SumbenchError
from sumbench.inference.response import Price
from sumbench.settings import Budget
from sumbench.systems.generative.hf import hf
from sumbench.systems.generative.prompt import DEFAULT_TEMPLATE, ChatPrompt, Template
from sumbench.systems.system import CACHED, INPUT_TRUNCATED, RESPONSE_TRUNCATED
from sumbench.text.extraction import extract_summary
from tests.helpers.support import build_sample_rows
from tests.helpers.tiny_models import save_tiny_model

# Some tests save time with an output limit below the model's minimum length.
pytestmark = [pytest.mark.models, pytest.mark.filterwarnings("ignore:Unfeasible length")]

T5, CHAT_MODEL = "google-t5/t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"
BUDGET = Budget("words", 20)
SOURCES = [split_articles(row["document"])[0] for row in build_sample_rows(3)]
EXAMPLES = [Example(str(n), [text[: 120 * (n + 1)]], []) for n, text in enumerate(SOURCES)]
CHAT_TEMPLATE = "{% for message in messages %}{{ message.content }} {% endfor %}"


@pytest.fixture
def transformers():
    return pytest.importorskip("transformers")


@pytest.fixture
def generate_calls(transformers, monkeypatch):
    """The keyword arguments of each call of `generate`, and a weak reference to its model."""
    calls, generate = [], transformers.GenerationMixin.generate

    def record(model, **arguments):
        calls.append(arguments | {"model": weakref.ref(model)})
        return generate(model, **arguments)

    monkeypatch.setattr(transformers.GenerationMixin, "generate", record)
    return calls


def generate_outputs(system, examples, timeout=None):
    return [output for (output,) in system.generate(examples, [BUDGET], timeout)]


def test_t5_equals_generate(transformers):
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(T5)
    settings = dict(model.config.task_specific_params["summarization"])
    prefix = settings.pop("prefix")
    examples = [EXAMPLES[1], Example("long", [" ".join(SOURCES * 5)], [])]
    for example, output in zip(examples, generate_outputs(hf(model=T5), examples), strict=True):
        inputs = tokenizer(prefix + example.articles[0], truncation=True, return_tensors="pt")
        tokens = model.generate(**inputs, **settings)[0, 1:]
        assert output.text == tokenizer.decode(tokens, skip_special_tokens=True).strip()
        assert (output.tokens_in, output.tokens_out) == (inputs.input_ids.numel(), len(tokens))
        assert output.flags == ((INPUT_TRUNCATED,) if example.id == "long" else ())


def test_chat_model_equals_generate(transformers):
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHAT_MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(CHAT_MODEL, dtype="float32")
    message = Template("You edit news.")
    system = hf(model=CHAT_MODEL, system=message, max_tokens=12, dtype="float32")
    for example, output in zip(EXAMPLES, generate_outputs(system, EXAMPLES), strict=True):
        messages = ChatPrompt(DEFAULT_TEMPLATE, message).build_messages(example, BUDGET)
        inputs = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt"
        )
        tokens = model.generate(**inputs, max_new_tokens=12)[0, inputs.input_ids.numel() :]
        assert output.text.split() == tokenizer.decode(tokens, skip_special_tokens=True).split()
        assert (RESPONSE_TRUNCATED in output.flags) == (len(tokens) == 12)


@pytest.mark.parametrize("model_type", ["bart", "pegasus", "t5", "led"])
def test_architecture_equals_generate_on_the_truncated_source(transformers, model_type):
    path = save_tiny_model("model", model_type)
    tokenizer = transformers.AutoTokenizer.from_pretrained(path)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(path)
    examples = [*EXAMPLES, Example("long", [" ".join(SOURCES * 3)], [])]
    outputs = generate_outputs(hf(model=path, max_tokens=8, beams=2), examples)
    assert outputs[-1].tokens_in == 128
    for example, output in zip(examples, outputs, strict=True):
        inputs = tokenizer(example.articles, truncation=True, max_length=128, return_tensors="pt")
        if model_type == "led":
            inputs["global_attention_mask"] = inputs.attention_mask.cumsum(1) == 1
        tokens = model.generate(**inputs, max_new_tokens=8, num_beams=2)[0]
        assert output.text == tokenizer.decode(tokens, skip_special_tokens=True)


def test_primera_gets_document_separators_with_global_attention(transformers, generate_calls):
    path = save_tiny_model("model", "led", ["<doc-sep>"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(path)
    generate_outputs(hf(model=path), [Example("a", ["the the\nthe", "of " * 500], [])])
    (call,) = generate_calls
    tokens = tokenizer.convert_ids_to_tokens(call["input_ids"][0].tolist())
    assert tokens == ["<s>", *["the"] * 3, "<doc-sep>", *["of"] * 121, "<doc-sep>", "</s>"]
    assert call["global_attention_mask"][0].nonzero().flatten().tolist() == [0, 4, 126]
    assert call["max_new_tokens"] < 32  # the decoder's positions


def test_long_source_is_truncated_evenly_and_keeps_its_prompt(transformers, generate_calls):
    prompt = Template("start {source} end")
    system = hf(model=T5, prompt=prompt, max_input=45, max_tokens=1, beams=1, price=Price(1e6, 0))
    example = Example("a", ["red " * 900, "sky sky", "blue " * 90], [])
    (output,) = generate_outputs(system, [example])
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    text = tokenizer.decode(generate_calls[0]["input_ids"][0], skip_special_tokens=True)
    assert text == "start " + "red " * 20 + "sky sky " + "blue " * 20 + "end"
    assert (output.tokens_in, output.cost) == (45, 45)
    assert output.flags == (INPUT_TRUNCATED, RESPONSE_TRUNCATED)


def test_prompt_is_generated_from_once_across_budgets_and_runs(generate_calls):
    path, budgets = save_tiny_model("model", "bart"), [BUDGET, Budget("words", 40)]
    [first], [second], _ = (
        hf(model=path, max_tokens=limit).generate(EXAMPLES[:1], budgets) for limit in (3, 3, 4)
    )
    assert [output._replace(flags=(*output.flags, CACHED)) for output in first] == second
    assert [len(call["input_ids"]) for call in generate_calls] == [1, 1]


def test_batches_do_not_depend_on_the_cache(generate_calls):
    system = hf(model=save_tiny_model("model", "bart"), max_tokens=3)
    generate_outputs(system, EXAMPLES[:1])
    outputs = generate_outputs(system, EXAMPLES)
    assert [len(call["input_ids"]) for call in generate_calls] == [1, 3]
    assert [CACHED in output.flags for output in outputs] == [True, False, False]


def test_weights_are_held_only_between_generation_and_release(generate_calls, monkeypatch):
    system = hf(model=save_tiny_model("model", "bart"), max_tokens=3)
    with monkeypatch.context() as patch:
        patch.delattr("sumbench.inference.checkpoint.Checkpoint.load_model")
        system.plan_requests(EXAMPLES, [BUDGET])
    generate_outputs(system, EXAMPLES)
    system.release()
    assert generate_calls[0]["model"]() is None


def test_chat_template_gets_a_fixed_date(transformers, generate_calls):
    template = "{{ strftime_now('%d%b%Y') }} " + CHAT_TEMPLATE
    path = save_tiny_model("model", "llama", ["26Jul2024"], template)
    generate_outputs(hf(model=path, max_tokens=1), EXAMPLES[:1])
    tokenizer = transformers.AutoTokenizer.from_pretrained(path)
    assert tokenizer.decode(generate_calls[0]["input_ids"][0]).startswith("26Jul2024")


HARMONY_TOKENS = ["<|start|>", "<|channel|>", "<|message|>", "<|end|>"]
ANALYSIS = "<|channel|> analysis <|message|> Hm"


@pytest.mark.parametrize(
    ("special_tokens", "template_end", "generated", "expected"),
    [
        (HARMONY_TOKENS, "", ANALYSIS, ""),
        (
            HARMONY_TOKENS,
            "",
            f"{ANALYSIS} <|end|> <|start|> assistant <|channel|> final <|message|> Rain </s>",
            "Rain",
        ),
        (["<think>", "</think>"], "<think>\n", "Hm", ""),
        (["<think>", "</think>"], "<think>\n", "Hm </think> Rain </s>", "Rain"),
        (["<|end|>"], "", "Rain <|end|>", "Rain"),
    ],
)
def test_reasoning_is_not_the_summary(
    transformers, monkeypatch, special_tokens, template_end, generated, expected
):
    import tokenizers
    import torch

    path = save_tiny_model("model", "llama", special_tokens, CHAT_TEMPLATE + template_end)
    tokenizer = transformers.AutoTokenizer.from_pretrained(path)
    tokenizer.add_tokens(["analysis", "final", "assistant", "Hm", "Rain"])
    tokenizer.backend_tokenizer.decoder = tokenizers.decoders.Fuse()  # as BPE, it adds no spaces
    tokenizer.save_pretrained(path)
    token_ids = torch.tensor([tokenizer.convert_tokens_to_ids(generated.split())])
    monkeypatch.setattr(
        transformers.GenerationMixin,
        "generate",
        lambda model, input_ids, **_: torch.cat([input_ids.cpu(), token_ids], 1),
    )
    (output,) = generate_outputs(hf(model=path), EXAMPLES[:1])
    assert extract_summary(output.text).strip() == expected


def test_sources_without_a_response(transformers):
    examples = [Example("empty", [], []), Example("many", ["rain"] * 600, []), EXAMPLES[0]]
    empty, oversized, slow = generate_outputs(hf(model=T5), examples, timeout=1e-6)
    assert (empty.sentences, empty.error) == ([], None)
    assert "600 articles do not fit" in oversized.error
    assert slow.error == "timed out after 1e-06 s"


def test_model_that_cannot_summarize_is_rejected(transformers):
    with pytest.raises(SumbenchError, match="neither a sequence-to-sequence nor a chat model"):
        hf(model=save_tiny_model("model", "llama"))


def test_template_without_a_system_role_names_the_fix(transformers):
    path = save_tiny_model("model", "llama", (), "{{ raise_exception('No system role') }}")
    with pytest.raises(SumbenchError, match=r"No system role.*system= into prompt="):
        generate_outputs(hf(model=path, system=Template("Be brief.")), EXAMPLES)
