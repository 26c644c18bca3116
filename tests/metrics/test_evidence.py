"""Copy detection and evidence retrieval for `faithfulness`, which need no model."""

import pytest

from sumbench.metrics.entailment.evidence import MAX_EVIDENCE_WORDS, SourceIndex
from tests.helpers.support import build_cluster

REOPENED = "The paper factory in Arden reopened on Friday after a flood."
STAFF = "Forty workers returned to their jobs."
COST = "Repairs cost the owner $5 million."
FILLER = " ".join(f"Team {n} played match number {n} in town." for n in range(3000))


def build_index(text):
    return SourceIndex(build_cluster(text))


@pytest.mark.parametrize(
    ("sentence", "claim"),
    [
        (COST, "repairs cost the owner $ 5 million ."),
        (COST, "Repairs cost the owner $5 million"),
        ("“We can’t stay,” she said.", "`` We can't stay , '' she said ."),
    ],
)
def test_a_copy_may_differ_in_case_spacing_and_quote_style(sentence, claim):
    assert build_index(f"{sentence} {STAFF}").find_copy(claim) == sentence


@pytest.mark.parametrize(
    ("sentence", "claim"),
    [
        (COST, "Repairs cost the owner £5 million."),
        (COST, "Repairs cost the owner $-5 million."),
        (STAFF, "Forty workers returned to their jobs?"),
        (REOPENED, "The paper factory in Arden reopened on Friday."),
        ("No, charges will be filed.", "No charges will be filed."),
        ("Profit moved -5 points and costs 3.", "Profit moved 5 points and costs -3."),
        ("The coach, said Smith, lied.", "The coach said Smith lied."),
        ("She will re-sign.", "She will resign."),
        ("It cost 1,500 euros.", "It cost 1.500 euros."),
        ("The dose is .5 mg.", "The dose is 5 mg."),
    ],
)
def test_a_change_of_punctuation_or_words_is_not_a_copy(sentence, claim):
    assert build_index(f"{sentence} {STAFF}").find_copy(claim) is None


def test_evidence_spans_articles():
    index = build_index(f"{FILLER} {REOPENED} ||||| {FILLER.replace('Team', 'Club')} {STAFF}")
    evidence = index.retrieve_evidence("Forty workers returned to the paper factory in Arden.")
    assert evidence.text.index(REOPENED) < evidence.text.index(STAFF)
    assert evidence.novel_word_fraction == 0


def test_evidence_includes_the_antecedent_of_a_pronoun():
    evidence = build_index(f"{FILLER} Maria Holt runs it. She wept.").retrieve_evidence("Wept.")
    assert evidence.text.endswith("Maria Holt runs it. She wept.")


def test_a_short_source_is_evidence_in_full_without_duplicates():
    index = build_index(f"{REOPENED} {STAFF} {STAFF}")
    assert index.retrieve_evidence("A plant resumed.").text == f"{REOPENED} {STAFF}"


def test_each_sentence_of_a_turn_names_its_speaker():
    index = build_index(
        "Ann: Hello. I paid twice.\nBob: Sorry.\nAnn: Well?\nBob: Wait. I refunded it."
    )
    assert index.retrieve_evidence("Bob refunded it.").best_passage == "Bob: I refunded it."
    assert index.retrieve_evidence("Ann paid twice.").best_passage == "Ann: I paid twice."


@pytest.mark.parametrize("terminator", [".", ""])
def test_evidence_is_bounded_and_found_at_any_position(terminator):
    text = f"{FILLER} {REOPENED} {FILLER.replace('Team', 'Club')}".replace(".", terminator)
    evidence = build_index(text).retrieve_evidence("The Arden factory reopened after a big flood.")
    assert REOPENED.rstrip(".") in evidence.best_passage
    assert len(evidence.text.split()) <= MAX_EVIDENCE_WORDS
    assert evidence.novel_word_fraction == 1 / 5


def test_the_words_of_a_label_are_not_novel():
    assert build_index(COST).retrieve_evidence("Final sum: $5 million.").novel_word_fraction == 0


def test_a_copy_follows_the_case_rules_of_its_language():
    index = SourceIndex(build_cluster("IRMAK TAŞTI. Köy boşaltıldı.", "tr"))
    assert index.find_copy("Irmak taştı.") == "IRMAK TAŞTI."


def test_every_word_of_a_long_sentence_is_in_a_claim():
    words = [f"word{n}" for n in range(200)]
    claims = build_index(STAFF).split_claims([f"{STAFF} It rained.", "***", " ".join(words)])
    assert claims[:2] == [STAFF, "It rained."]
    assert " ".join(claims[2:]).split() == words
    assert max(len(claim.split()) for claim in claims) <= 80
