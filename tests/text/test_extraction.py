"""Extraction of the summary from a model's output. The texts are model-written."""

# ruff: noqa: E501

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sumbench import Scoring, SumbenchError, score_pair
from sumbench.text.cleaning.markers import replace_sentence_markers
from sumbench.text.extraction import (
    UNKNOWN_WORD,
    FailedRequestError,
    UnknownEnvelopeError,
    apply_extract_pattern,
    extract_summary,
    has_model_tokens,
    unwrap_response,
    validate_outputs,
)

SUMMARY = "The ferry is back."
SUMMARIES = [SUMMARY, "Snow shut the pass.", "The mill hired staff.", "A library will open."]
SOURCES = [
    f"{summary} Officials said so on day {n}. More is due." for n, summary in enumerate(SUMMARIES)
]
SPAM = "buy pills " * 200


@pytest.mark.parametrize(
    "template",
    [
        "<think>\nKeep it short.\n</think>\n\n@",
        "Keep it short.</think>@",
        "<think>One.</think><think>Two.</think> @",
        "<THINKING>Keep it short.</THINKING><answer>@</answer>",
        "<think>Short.</think><final>@</final>",
        "<think>Short.</think>\n<tldr>\n@\n</tldr>",
        "[THINK]Keep it short.[/THINK]@",
        "<|channel|>analysis<|message|>Short.<|end|><|start|>assistant<|channel|>final<|message|>@<|return|>",
        "<|start|>user<|message|>Shorten it.<|end|><|start|>assistant<|channel|>analysis<|message|>Short.<|end|>"
        "<|start|>assistant<|channel|>final<|message|>@<|return|>",
        "<|channel|>final<|message|>@<|return|>",
        "analysisKeep it short.assistantfinal@",
        "Here is my thought process: Keep it short. Here is my response: @",
        "Thinking...\nKeep it short.\n...done thinking.\n\n@",
        "<pad> @</s><pad><pad>",
        "</s><s>@</s>",
        "<|im_start|>assistant\n@<|im_end|>\n<|endoftext|>",
        "<|im_start|>user\nShorten it.<|im_end|>\n<|im_start|>assistant\n<think>Hm.</think>@<|im_end|>",
        "<s>[INST] Shorten it. [/INST] @</s>",
        "<|begin_of_text|><|start_header_id|>system<|end_header_id|>Be brief.<|eot_id|>"
        "<|start_header_id|>assistant<|end_header_id|>\n\n@<|eot_id|>",
        "<bos><start_of_turn>model\n@<end_of_turn><eos>",
        "@<｜end▁of▁sentence｜>",
        "[CLS] @ [SEP] [PAD] [PAD]",
        "<extra_id_0> @ <blank> <blank>",
        "\x1b[32m\x1b[1m@\x1b[0m",
        "```\n@\n```",
        "```text\r\n@\r\n```\n",
        '```json\n{\n  "summary": "@"\n}\n```<|im_end|>',
        '<think>Short.</think>{"result": {"brief": "@", "confidence": 0.9}}',
        '[{"role": "user", "content": "Shorten it."}, {"role": "assistant", "content": "@"}]',
    ],
)  # fmt: skip
def test_envelope_is_removed(template):
    output = template.replace("@", SUMMARY)
    assert extract_summary(output) == SUMMARY
    assert has_model_tokens(output)


@pytest.mark.parametrize(
    "prose",
    [
        "I think a < b | c > d.",
        "He [sic] left [1] the [pad].",
        "Use <b> or x <|> y.",
        "Here is a summary: the ferry is back.",
        "analysis shows that the ferry is back.",
        "{a, b} is a set.",
        "[1, 2]",
    ],
)
def test_prose_is_unchanged(prose):
    assert extract_summary(prose) == prose
    assert not has_model_tokens(prose)


@pytest.mark.parametrize(
    "output",
    [
        "<think>The ferry is back, so I should",
        "<|channel|>analysis<|message|>The ferry is back<|end|>",
        "analysisThe ferry is back, so I should",
    ],
)
def test_truncated_reasoning_leaves_no_summary(output):
    assert extract_summary(output) == ""


@pytest.mark.parametrize(
    "template",
    [
        "the cat sat <think> @",
        "the cat sat <think> @ </think>",
        "@ <think>hm</think> the cat sat",
        "<think>hm</think> @ </think> the cat sat",
        "the cat sat <|im_start|>user @",
        "@ <|im_start|>assistant the cat sat",
        "the cat sat [INST] @ [/INST]",
        "the cat sat</s> @",
        "<answer>the cat sat</answer> @",
        "```\nthe cat sat\n``` @",
        '{"summary": "the cat sat", "notes": "@"}',
        "the cat sat \x1b]0;@\x07",
    ],
)
def test_tag_inside_a_text_hides_nothing(template):
    assert score_pair(template.replace("@", SPAM), "the cat sat")["rouge1"].f < 0.02


@pytest.mark.parametrize("token", ["<unk>", "[UNK]", "<UNK>"])
@pytest.mark.parametrize("word", ["mill", "unk"])
def test_unknown_token_is_a_word_that_matches_nothing(token, word):
    score = score_pair(f"the {token} reopened on friday", f"the {word} reopened on friday")
    assert (score["rouge1"].p, score["rouge2"].p) == (4 / 5, 2 / 4)
    assert extract_summary(f"{token}{token} a").split() == [UNKNOWN_WORD, UNKNOWN_WORD, "a"]


def test_reference_loses_only_sentence_markers():
    assert (
        replace_sentence_markers("<t> owls nest </t> <t> voles hide </t>")
        == "owls nest\nvoles hide"
    )
    assert replace_sentence_markers("owls NEWLINE_CHAR voles") == "owls\nvoles"
    reference = "<think> is a tag, like <unk> and <pad>"
    assert replace_sentence_markers(reference) == reference


def test_token_between_sentences_is_a_line_break():
    assert extract_summary("<s>owls nest</s><s>voles hide</s>") == "owls nest\nvoles hide"
    assert not has_model_tokens("owls nest<n>voles hide")


def test_keep_markers_scores_tokens_as_words():
    output = f"<pad> {SUMMARY}</s>"
    assert score_pair(output, SUMMARY)["rouge1"].p == 1
    assert score_pair(output, SUMMARY, Scoring(keep_markers=True))["rouge1"].p == 4 / 6


FRAGMENTS = [
    "<think>",
    "</think>",
    "<s>",
    "[INST]",
    "[/INST]",
    "```",
    "{",
    '"',
    "<unk>",
    "\n",
    "a ",
]


@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_words_after_the_summary_are_always_scored(fragments):
    extracted = extract_summary(f"summary {fragments} spam")
    assert "spam" in extracted or "summary" not in extracted


def build_message(content):
    return {"role": "assistant", "content": content}


CHAT_COMPLETION = {"model": "m", "choices": [{"message": build_message(SUMMARY), "index": 0}]}
THINKING = {"type": "thinking", "thinking": "Short.", "signature": "c2ln"}
TEXT_BLOCK = {"type": "text", "text": SUMMARY}


@pytest.mark.parametrize(
    "response",
    [
        {"summary": SUMMARY, "score": 3},
        [{"summary_text": SUMMARY}],
        CHAT_COMPLETION,
        {"custom_id": "1", "error": None, "response": {"status_code": 200, "body": CHAT_COMPLETION}},
        {"object": "text_completion", "choices": [{"text": SUMMARY, "finish_reason": "stop"}]},
        build_message(SUMMARY) | {"reasoning_content": "Short."},
        [build_message("Draft."), {"role": "user", "content": "Again."}, build_message(SUMMARY)],
        [{"from": "human", "value": "Shorten it."}, {"from": "gpt", "value": SUMMARY}],
        {"type": "ai", "content": SUMMARY, "id": "run-1"},
        {"type": "succeeded", "message": build_message([THINKING, TEXT_BLOCK])},
        [{"type": "text", "text": "The ferry "}, {"type": "text", "text": "is back."}],
        {
            "object": "response",
            "text": {"format": {"type": "text"}},
            "output": [
                {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Short."}]},
                {"type": "message"} | build_message([{"type": "output_text", "text": SUMMARY}]),
            ],
        },
        {"candidates": [{"content": {"role": "model", "parts": [{"text": "Short.", "thought": True}, {"text": SUMMARY}]}}]},
        {"model": "m", "response": SUMMARY, "thinking": "Short.", "done": True},
        {"stopReason": "end_turn", "output": {"message": build_message([{"reasoningContent": {"reasoningText": {"text": "Short."}}}, {"text": SUMMARY}])}},
        {"recordId": "1", "modelInput": {"inputText": "Shorten it."}, "modelOutput": {"inputTextTokenCount": 8, "results": [{"outputText": SUMMARY, "completionReason": "FINISH"}]}},
    ],
)  # fmt: skip
def test_response_is_reduced_to_its_text(response):
    assert unwrap_response(response) == SUMMARY


@pytest.mark.parametrize(
    "response",
    [None, build_message(None), [THINKING], [{"role": "user", "content": "Shorten it."}]],
)
def test_response_without_text_is_empty(response):
    assert unwrap_response(response) == ""


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ({"status_code": 429, "body": {"error": {"message": "Slow down"}}}, "status 429: Slow down"),
        ({"response": None, "error": {"code": "batch_expired", "message": "Late"}}, "Late"),
        ({"type": "errored", "error": {"type": "error", "error": {"message": "Busy"}}}, "Busy"),
        ({"type": "expired"}, "expired"),
        ({"recordId": "1", "error": {"errorCode": 400, "errorMessage": "bad request"}}, "bad request"),
        ({"candidates": [{"finishReason": "SAFETY"}]}, "SAFETY"),
        ({"status": "Bad Request", "request": {}, "response": {}}, "Bad Request"),
    ],
)  # fmt: skip
def test_failed_request_names_its_cause(response, cause):
    with pytest.raises(FailedRequestError, match=cause):
        unwrap_response(response)


@pytest.mark.parametrize(
    "response",
    [
        {"title": "Ferry", "summary": SUMMARY},
        {"choices": CHAT_COMPLETION["choices"] * 2},
        [{"summary_text": SUMMARY}, {"summary_text": "It sails."}],
    ],
)
def test_several_candidate_texts_are_rejected(response):
    with pytest.raises(UnknownEnvelopeError, match="--summary-field"):
        unwrap_response(response)


def fill_template(template):
    pairs = zip(SUMMARIES, SOURCES, strict=True)
    return [template.replace("@", summary).replace("$", source) for summary, source in pairs]


@pytest.mark.parametrize(
    ("template", "pattern"),
    [
        ("[PASS] (1.00)\n\n@\n\nPass Reason: none", r"\n\n(.*)\n\n"),
        ("<plan>Keep it short.</plan>@", "</plan>(.*)"),
        (json.dumps({"reasoning": "Short.", "summary": "@"}), '"summary": "(.*)"'),
        ("content='@' additional_kwargs={}", "content='(.*)' "),
        ("Sure:\n```\n@\n```", "```(.*)```"),
        ("Thought: Keep it short.\nFinal Answer: @", "Answer:(.*)"),
        ("system\nBe brief.\nuser\nShorten it.\nassistant\n@", "assistant(.*)"),
        ("system\n\nBe brief.user\n\nShorten it.assistant\n\n@", "assistant(.*)"),
        ("I keep the event. \\boxed{@}", r"boxed\{(.*)\}"),
        ("=== BEGIN OUTPUT ===\n@\n=== END OUTPUT ===", r"\n(.*)\n"),
        ("2027-01-01 12:00:01 INFO result: @", "result:(.*)"),
        ("Step 1: read.\nStep 2: shorten.\nFinal summary: @", "summary:(.*)"),
        ("A long passage of text. " * 4 + "\nSummary: @", "Summary:(.*)"),
        ("Summarize the following article. Text. Gist: @", "Gist:(.*)"),
        ("@\n\nWord count: 4", "(.*)Word count"),
        ("Shorten it.\n\n$\n\nBrief: @", "Brief:(.*)"),
        ("$ @", r"due\.(.*)"),
    ],
)
def test_shared_scaffolding_is_rejected_until_extract_is_given(template, pattern):
    outputs = fill_template(template)
    for wrong_pattern in (None, "(no match)"):
        with pytest.raises(SumbenchError, match="--extract"):
            validate_outputs("mine", outputs, SOURCES, wrong_pattern)
    validate_outputs("mine", outputs, SOURCES, pattern)
    assert [apply_extract_pattern(output, pattern) for output in outputs] == SUMMARIES


@pytest.mark.parametrize(
    "template",
    [
        "Here is a summary: @",
        "**Summary:**\n@\n\nLet me know if you need more.",
        "TL;DR: @",
        "Sure! I have read the text with care and I can now give you a brief summary of it.\nSummary: @",
        "## Key points\n- @",
        "Issue: @\nResolution: none\nAmount: 45",
        "[PERSON1] says: @",
        "<think>Summary: draft</think><answer>@</answer>",
        "$",
        "Here is a summary: $",
        "Summary: $ I hope that this helps.",
        "<b>Sorry</b> to hear that.",
        "",
    ],
)
def test_own_text_is_accepted(template):
    assert validate_outputs("mine", fill_template(template), SOURCES) is None


def test_real_outputs_are_accepted(shared):
    systems = {}
    for path in (shared / "data/judgments").glob("*.jsonl*"):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for row in map(json.loads, content.splitlines()):
            systems.setdefault(f"{path.name} {row.get('system')}", []).append(row)
    assert len(systems) > 50
    for name, rows in systems.items():
        validate_outputs(
            name, [r["summary"] for r in rows], [r.get("document") or "" for r in rows]
        )


def test_extract_pattern_skips_drafts_in_reasoning_and_keeps_unmatched_text():
    assert apply_extract_pattern("<think>Gist: draft</think>Gist: final", "Gist:(.*)") == "final"
    assert apply_extract_pattern(SUMMARY, "Gist:(.*)") == SUMMARY


@pytest.mark.parametrize(("pattern", "cause"), [("(", "regular expression"), ("a", "no group")])
def test_invalid_extract_pattern_is_rejected(pattern, cause):
    with pytest.raises(SumbenchError, match=cause):
        apply_extract_pattern(SUMMARY, pattern)
