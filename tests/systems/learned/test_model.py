"""Model files: the default one, older formats, and corrupt ones."""

import io
import json
import pickle
import zipfile

import numpy as np
import pytest

from sumbench.errors import SumbenchError
from sumbench.systems.learned import archive
from sumbench.systems.learned.model import Model
from sumbench.systems.learned.neural_model import NeuralModel
from sumbench.systems.learned.statistics import EMPTY_STATISTICS
from tests.helpers.support import ROOT, read_rows
from tests.systems.learned.support import STORY, build_source, estimate_probabilities, summarize


def build_model_without_statistics():
    model = Model.default()
    return Model.build("en", EMPTY_STATISTICS, [model.first, model.second], model.length_model, [])


def build_altered_file(**changes):
    """Return a small model file with arrays replaced, or omitted for None."""
    arrays = {**np.load(io.BytesIO(build_model_without_statistics().data)), **changes}
    file = io.BytesIO()
    np.savez(file, **{name: array for name, array in arrays.items() if array is not None})
    return file.getvalue()


@pytest.mark.parametrize(("language", "is_equal"), [("nl", True), ("en", False)])
def test_statistics_are_not_applied_to_another_language(language, is_equal):
    source = build_source(" ".join(STORY), language=language)
    models = Model.default(), build_model_without_statistics()
    assert np.array_equal(*(estimate_probabilities(model, source) for model in models)) == is_equal


def test_the_default_model_is_small_and_parsed_once():
    model = Model.default()
    assert len(model.data) <= 4_000_000
    assert pickle.loads(pickle.dumps(model)) is pickle.loads(pickle.dumps(model))
    assert pickle.loads(pickle.dumps(model)).digest == model.digest
    assert len(pickle.dumps(model)) < 1000


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": np.int64(archive.FORMAT_VERSION + 1)}, "upgrade sumbench"),
        ({"format": np.int64(1)}, "counts has dtype"),
        ({"counts": None}, "counts is missing"),
        ({"counts": np.array([{}])}, "Object arrays"),
        ({"clusters": np.int64(-1)}, "out of range"),
        ({"key_steps": np.uint32([2**31] * 2), "counts": np.ones((7, 2), np.int32)}, "range"),
        ({"levels": np.array([1, 1, 2])}, "ascend"),
        ({"budget_range": np.array([0, 5])}, "budget_range"),
        ({"length_weights": np.full(4, np.nan)}, "length_weights"),
        ({"first_1": np.zeros((3, 3), np.float32)}, r"shape \(3, 3\)"),
        ({"second_2": np.full((33, 6), np.nan, np.float32)}, "NaN"),
        ({"second_2": None}, "missing layers"),
    ],
)
def test_invalid_arrays_are_rejected_in_one_line(tmp_path, changes, cause):
    path = tmp_path / "model.npz"
    path.write_bytes(build_altered_file(**changes))
    with pytest.raises(SumbenchError, match=cause) as error:
        Model.load(path)
    assert str(error.value).startswith(f"{path}: ")
    assert "\n" not in str(error.value)


def test_unreadable_files_are_rejected(tmp_path, monkeypatch):
    (tmp_path / "truncated").write_bytes(build_altered_file()[:500])
    (tmp_path / "empty").touch()
    (tmp_path / "pickled").write_bytes(pickle.dumps({"weights": [1]}))
    (tmp_path / "large").write_bytes(bytes(2000))
    with zipfile.ZipFile(tmp_path / "compressed", "w", zipfile.ZIP_DEFLATED) as compressed:
        compressed.writestr("counts.npy", bytes(2000))
    monkeypatch.setattr(archive, "MAX_FILE_BYTES", 1000)
    causes = dict.fromkeys(["truncated", "empty", "pickled"], "not a sumbench model")
    causes |= {"compressed": "limit", "large": "limit", "absent": "check the", ".": "not a file"}
    for name, cause in causes.items():
        with pytest.raises(SumbenchError, match=cause):
            Model.load(tmp_path / name)


def test_the_default_model_recognizes_only_its_training_data(shared):
    for name, expected in (("train", True), ("validation", False), ("test", False)):
        rows = read_rows(shared / f"data/multi-news/{name}.jsonl")
        assert {Model.default().was_fitted_on([row["summary"]]) for row in rows} == {expected}


@pytest.mark.parametrize(
    ("name", "algo", "tolerance"),
    [
        ("0828af8", "learned", 2e-5),
        ("3e7381b", "learned", 2e-5),
        # The encoder's precision depends on the processor.
        pytest.param("3e7381b-neural", "neural", 2e-3, marks=pytest.mark.models),
    ],
)
def test_a_model_of_format_1_gives_the_estimates_of_its_release(name, algo, tolerance):
    """Each release fitted its file on the sample data, and computed the expected values."""
    path = ROOT / f"tests/fixtures/model-{name}.npz"
    expected = json.loads(path.with_suffix(".json").read_bytes())
    source = build_source(*expected["articles"])
    model = (NeuralModel if algo == "neural" else Model).load(path)
    probabilities = estimate_probabilities(model, source)
    assert probabilities == pytest.approx(expected["probabilities"], abs=tolerance)
    assert len(summarize(f"{algo}:model={path}", source.cluster, "sentences", 2).indices) == 2
