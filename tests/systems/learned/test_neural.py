"""`neural`: the default model, and fitting one."""

from pathlib import Path

import numpy as np
import pytest

import sumbench
from sumbench.datasets.example import split_articles
from sumbench.systems.learned.features import compute_features
from sumbench.systems.learned.model import Model, run_first_stage
from sumbench.systems.learned.neural_model import DEFAULT_ENCODER, NeuralModel
from sumbench.systems.learned.ngrams import compute_reference_keys, count_keys
from tests.helpers.support import ROOT, build_sample_rows, run_cli, write_rows
from tests.systems.learned.support import STORY, build_source, estimate_probabilities

pytestmark = pytest.mark.models


def fit_neural(out, **options):
    return sumbench.fit("sample", method="neural", limit=6, out=out, **{"steps": 4} | options)


def test_the_default_model_has_a_lower_loss_than_its_base_model(clusters):
    def compute_loss(model):
        total = 0
        for row in clusters[:20]:
            source = build_source(*split_articles(row["document"]))
            ngrams, ids = source.ngrams, source.ngrams.occurrence_ngrams
            (reference,) = compute_reference_keys(source.cluster, [row["summary"]])
            ranks = np.arange(len(ids)) - ngrams.occurrence_starts[ids]
            is_match = ranks < count_keys(reference, ngrams.keys)[ids]
            probabilities = estimate_probabilities(model, source)
            total -= np.log(np.where(is_match, probabilities, 1 - probabilities)).sum()
        return total

    neural = NeuralModel.default()
    assert compute_loss(neural) < compute_loss(Model(neural.data))


def test_concatenated_sources_get_the_outputs_that_they_get_alone():
    import torch

    from sumbench.inference.checkpoint import Checkpoint
    from sumbench.systems.learned.encoder.inputs import build_inputs, concatenate_inputs
    from sumbench.systems.learned.encoder.network import Architecture, TunedEncoder

    model, parts = Model.default(), []
    network = TunedEncoder(Checkpoint.resolve(DEFAULT_ENCODER), Architecture(1, 1, 2), "cpu")
    torch.nn.init.normal_(network.head.out.weight)
    # The token convolution reads across the boundary between sources, so switch it off.
    torch.nn.init.zeros_(network.head.neighbors.weight)
    for source in (build_source(STORY[0], " ".join(STORY)), build_source(" ".join(STORY[1:]))):
        features = compute_features(source, model.statistics)
        run_first_stage(source, features, model.first)
        logits = np.zeros((len(source.ngrams), 2), np.float32)
        parts.append(build_inputs(network.tokenizer, source, features, logits))
    expected = torch.cat([network(part) for part in parts])
    assert torch.allclose(network(concatenate_inputs(parts)), expected, atol=0.01)


def test_neural_handles_degenerate_sources_and_leaves_no_orphans():
    degenerate = [{"id": "empty", "document": " "}, {"id": "word", "document": "Yes"}]
    data = write_rows(
        "d.jsonl", [*build_sample_rows(3), *(row | {"summary": "Yes."} for row in degenerate)]
    )
    run = sumbench.run(["lead", "neural"], data=data, max_words=70, metric="orphans")
    row = run.report.systems[1]
    assert (row.failed, row.empty, row.scores["orphans"].mean) == (0, 1, 0)
    assert run.measures()["words"][:, 1].max() <= 70


def test_an_interrupted_fit_resumes_to_the_same_bytes(monkeypatch):
    from sumbench.systems.learned.encoder import tuning

    expected, write_file = fit_neural("full.npz").read_bytes(), tuning.write_file_atomically

    def save_and_interrupt(path, content):
        write_file(path, content)
        raise KeyboardInterrupt

    monkeypatch.setattr(tuning, "_SAVE_INTERVAL_STEPS", 2)
    monkeypatch.setattr(tuning, "write_file_atomically", save_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit_neural("resumed.npz")
    with pytest.raises(sumbench.SumbenchError, match="other data or settings"):
        fit_neural("resumed.npz", seed=1)
    # Repeating the first two steps would be interrupted again.
    assert fit_neural("resumed.npz").read_bytes() == expected
    assert not Path("resumed.npz.checkpoint").exists()
    run = sumbench.run("neural:model=resumed.npz", data="sample", limit=8)
    assert run.report.systems[0].fitted == 6


def test_tuning_starts_from_the_weights_of_an_initial_model():
    initial = ROOT / "tests/fixtures/model-3e7381b-neural.npz"
    tuned = np.load(fit_neural("tuned.npz", init=initial, steps=1, seed=5))
    # One step of Adam moves each weight by at most the learning rate.
    for name in ("tuned.head.mix.weight", "tuned.head.start.weight"):
        assert tuned[name] == pytest.approx(np.load(initial)[name], abs=2e-3)
    with pytest.raises(sumbench.SumbenchError, match="--init needs a neural model"):
        fit_neural("rejected.npz", init=Model.default_path)


def test_tuning_stops_once_the_held_out_loss_stops_falling(monkeypatch, caplog):
    from sumbench.systems.learned.encoder import tuning

    # Without learning, the loss is constant, so the first evaluation stays the best.
    for name in ("_ADAPTER_LEARNING_RATE", "_HEAD_LEARNING_RATE"):
        monkeypatch.setattr(tuning, name, 0.0)
    monkeypatch.setattr(tuning, "_split_holdout", lambda items: (items[1:], items[:1]))
    monkeypatch.setattr(tuning, "_EVALUATION_INTERVAL_SAMPLES", 1)
    caplog.set_level("INFO", "sumbench")
    fit_neural("converged.npz", steps=50, batch_size=1)
    assert caplog.text.count("held-out loss") == 4


def test_the_command_prints_no_library_output():
    lines = run_cli("run --data sample --limit 2 --algo neural").stderr.splitlines()
    assert [line.split()[0] for line in lines] == ["sample:", "saving"]


def test_a_model_without_an_encoder_is_rejected():
    with pytest.raises(sumbench.SumbenchError, match="give it to learned"):
        sumbench.run(f"neural:model={Model.default_path}", data="sample")
