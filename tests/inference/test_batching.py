"""Batch planning, halving on out-of-memory, and device resolution."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sumbench.errors import SumbenchError
from sumbench.inference.batching import BatchLimits, map_batches, map_token_batches, plan_batches
from sumbench.inference.devices import resolve_device, resolve_precision

LIMITS = st.builds(BatchLimits, st.integers(1, 400), st.none() | st.integers(1, 9), st.floats(0, 1))


@given(st.lists(st.integers(1, 100), max_size=40), LIMITS)
def test_batches_cover_every_input_in_length_order_within_the_limits(lengths, limits):
    batches = plan_batches(lengths, limits)
    indices = [index for batch in batches for index in batch]
    assert sorted(indices) == list(range(len(lengths)))
    assert [lengths[index] for index in indices] == sorted(lengths, reverse=True)
    for batch in batches:
        padded_count = len(batch) * lengths[batch[0]]
        padding_count = padded_count - sum(lengths[index] for index in batch)
        assert len(batch) == 1 or padded_count <= limits.max_tokens
        assert len(batch) <= (limits.max_size or len(lengths))
        assert padding_count <= limits.max_padding_ratio * padded_count


def test_batches_are_filled_to_the_token_limit():
    assert plan_batches([5, 10, 5, 9, 5, 5, 5], BatchLimits(20)) == [[1, 3], [0, 2, 4, 5], [6]]


@pytest.mark.models
@pytest.mark.parametrize(
    "message", ["CUDA out of memory.", "DefaultCPUAllocator: can't allocate memory"]
)
def test_batch_is_halved_on_out_of_memory(message):
    sizes = []

    def process(indices, max_size=2):
        sizes.append(len(indices))
        if len(indices) > max_size:
            raise RuntimeError(message)
        return [10 * index for index in indices]

    assert map_batches(process, [1, 2, 3, 4, 5], BatchLimits(100)) == [0, 10, 20, 30, 40]
    assert sizes == [5, 2, 3, 1, 2]
    with pytest.raises(SumbenchError, match="out of memory on a single input of 7 tokens"):
        map_batches(lambda indices: process(indices, 0), [7, 3], BatchLimits(100))


@pytest.mark.models
def test_other_errors_are_reported_without_halving():
    with pytest.raises(SumbenchError, match=r"batch of 2 inputs.*IndexError"):
        map_batches(lambda indices: [][0], [7, 3], BatchLimits(100))


@pytest.mark.models
def test_token_batches_are_padded_and_masked():
    encodings = {"input_ids": [[7] * 39, [8] * 40], "token_type_ids": [[1] * 39, [1] * 40]}

    def get_last_column(inputs):
        names = ("input_ids", "token_type_ids", "attention_mask")
        return zip(*(inputs[name][:, -1].tolist() for name in names), strict=True)

    assert map_token_batches(get_last_column, encodings, 5, "cpu") == [(5, 0, 0), (8, 1, 1)]


@pytest.mark.models
@pytest.mark.parametrize(("is_native", "expected"), [(True, "bfloat16"), (False, "float32")])
def test_auto_precision_requires_native_bfloat16(is_native, expected, monkeypatch):
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"avx512_bf16": is_native})
    assert resolve_precision("auto", "cpu") == expected
    assert resolve_precision("float32", "cpu") == "float32"


@pytest.mark.models
@pytest.mark.parametrize(("capability", "expected"), [((8, 6), "cuda"), ((6, 1), "cpu")])
def test_gpu_that_torch_does_not_support_is_not_used(capability, expected, monkeypatch):
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: False)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda _: capability)
    monkeypatch.setattr("torch.cuda.get_arch_list", lambda: ["sm_75", "sm_80", "sm_100"])
    assert resolve_device("auto") == expected
    assert resolve_device("CPU") == "cpu"
    with pytest.raises(SumbenchError, match="finds 1 CUDA devices"):
        resolve_device("cuda:1")
    if expected == "cpu":
        with pytest.raises(SumbenchError, match=r"sm_61.*sm_75"):
            resolve_device("cuda")
