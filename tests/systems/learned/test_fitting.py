"""Fitting the model of `learned`."""

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import sumbench
from sumbench.datasets.example import Example
from sumbench.errors import SumbenchError
from sumbench.settings import Preparation
from sumbench.systems.learned.fitting import fit_model
from sumbench.systems.learned.model import Model
from sumbench.systems.learned.training import export_network, train_network
from sumbench.systems.learned.training_set import (
    Dataset,
    TrainingSet,
    assign_fold,
    plan_repetitions,
)
from sumbench.text.language import find_language
from tests.helpers.support import write_rows
from tests.systems.learned.support import (
    STORY,
    build_cluster,
    build_source,
    generate_examples,
    summarize,
)


def fit_examples(examples, seed=0):
    return fit_model(TrainingSet([Dataset(examples, Preparation())], find_language("en"), seed))


def test_an_exported_network_predicts_as_scikit_learn_does():
    features = np.random.default_rng(0).normal(3, 2, (700, 5)).astype(np.float32)
    center, scale = features.mean(axis=0), features.std(axis=0)
    classifier = MLPClassifier((8, 4), random_state=0)
    classifier.partial_fit((features - center) / scale, features[:, :3] > 3, classes=np.arange(3))
    features[:, 3:] = shared_features = features[0, 3:].copy()
    logits = export_network(classifier, center, scale).compute_logits(
        features[:, :3], shared_features
    )
    expected = classifier.predict_proba((features - center) / scale)
    assert 1 / (1 + np.exp(-logits)) == pytest.approx(expected, 1e-4)


def test_keyboard_interrupt_stops_training(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    batch = np.ones((4, 2), np.float32), np.arange(4)
    with pytest.raises(KeyboardInterrupt):
        train_network([batch], (4,), np.random.default_rng(0))


def test_copies_of_an_example_share_a_fold():
    for line in STORY:
        copy = Example("b", ["truncated"], ["– " + line.lower().replace(".", " .")])
        assert assign_fold(Example("a", ["full"], [line])) == assign_fold(copy)


def test_small_data_is_repeated_and_large_data_is_subsampled():
    rng, token_counts = np.random.default_rng(0), np.array([0, 2000, 500, 60_000])
    repetitions = plan_repetitions(np.zeros(4, int), np.ones(1), token_counts, token_counts, rng)
    assert repetitions.tolist() == [0, 6, 6, 0]

    dataset_indices, token_counts = np.repeat([0, 1], [80_000, 5000]), np.full(85_000, 2000)
    repetitions = plan_repetitions(
        dataset_indices, np.array([1, 0.5]), token_counts, token_counts, rng
    )
    assert repetitions @ token_counts == pytest.approx(48e6, 0.05)
    large, small = np.bincount(dataset_indices, repetitions)
    assert large / small == pytest.approx(4, 0.1)  # 16 ** 0.25 for the sizes, 2 for the weights


def test_a_fitted_model_learns_what_its_references_copy_and_their_length(tmp_path):
    examples, unseen = generate_examples(60, 0), generate_examples(20, 1)
    model, path = fit_examples(examples), tmp_path / "model.npz"
    path.write_bytes(model.data)
    for example in unseen:
        summary = summarize(f"learned:model={path}", build_cluster(*example.articles), "words", 8)
        assert "verdict" in summary.text
    estimator = model.create_estimator(build_source(*unseen[0].articles))
    assert [estimator(n).reference_length for n in (8, 500)] == pytest.approx([8, 8], abs=1)
    assert all(model.was_fitted_on([f"– {each.references[0].upper()} ."]) for each in examples)
    assert not any(model.was_fitted_on(each.references) for each in unseen)


def test_the_file_depends_only_on_the_data_and_the_seed():
    examples = generate_examples(5, 0)
    first = fit_examples(examples).data
    build_cluster("Unrelated words shift the ids in the lexicon.")
    with threadpool_limits(2):
        assert fit_examples(examples).data == first
    assert fit_examples(examples, seed=1).data != first


@pytest.mark.parametrize(
    "examples", [[], [Example("a", ["..."], ["Text."]), Example("b", ["Text."], [" "])]]
)
def test_data_without_a_usable_example_is_rejected(examples):
    with pytest.raises(SumbenchError, match="no example has"):
        fit_examples(examples)


def test_fit_reports_rows_without_a_reference(caplog):
    rows = [
        {"document": e.articles[0], "summary": e.references[0]} for e in generate_examples(3, 0)
    ]
    write_rows("rows.jsonl", [*rows, {"document": STORY[0], "summary": " "}])
    model = Model.load(sumbench.fit("rows.jsonl", language="en"))
    assert model.statistics.example_count == 3
    assert "excluded 1 of 4 examples, with no reference" in caplog.text


def test_fit_combines_sources_that_are_text_with_sources_that_are_sentence_lists():
    write_rows("text.jsonl", [{"document": " ".join(STORY), "summary": STORY[0]}])
    write_rows("lists.jsonl", [{"document": STORY, "summary": STORY[1]}])
    model = Model.load(sumbench.fit(["text.jsonl", "lists.jsonl"], language="en"))
    assert model.statistics.example_count == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"steps": 5}, "add --method neural"),
        ({"weight": [1, 2]}, "each of the 1 --data"),
        ({"weight": [0]}, "above 0"),
        ({"device": "cpu"}, "add --method neural"),
        ({"method": "nerual"}, "neural"),
        ({}, "--reference-field"),
    ],
)
def test_fit_rejects_invalid_arguments(options, cause):
    write_rows("rows.jsonl", [{"document": line} for line in STORY])
    with pytest.raises(SumbenchError, match=cause):
        sumbench.fit("rows.jsonl", **options)
