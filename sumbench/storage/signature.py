"""The signature of a run: the named settings that determine its scores."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Self

from sumbench.datasets import DataId
from sumbench.errors import SumbenchError

# Runs that differ only in these keys can share a ranking.
_KEYS_IGNORED_IN_RANKING = ("budget", "repeats", "seed", "version")


class Signature(dict[str, str]):
    """Ordered settings, printed as `key:value|key:value`."""

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(part.split(":", 1) for part in text.split("|"))

    def __str__(self) -> str:
        return "|".join(f"{key}:{value}" for key, value in self.items())

    def __or__(self, other: Mapping[str, str]) -> Signature:  # type: ignore[override]
        return Signature({**self, **other})

    @property
    def data_id(self) -> DataId:
        """The data's name and abbreviated checksum."""
        return DataId.parse(self.get("data", ""))

    def format_differences(self, other: Mapping[str, str], ignore: Collection[str] = ()) -> str:
        """Describe each key whose values differ. Return an empty string if there is none."""
        return "; ".join(
            f"{key} ({self.get(key, 'unset')} against {other.get(key, 'unset')})"
            for key in self | other
            if key not in ignore
            and _normalize_value(key, self.get(key)) != _normalize_value(key, other.get(key))
        )


def _normalize_value(key: str, value: str | None) -> str | None:
    """Data sets are equal if their checksums are, whatever their names."""
    return (DataId.parse(value).sha256 or value) if key == "data" and value else value


def validate_comparable(signatures_by_name: Mapping[str, Mapping[str, str]]) -> None:
    """Reject a joint ranking of runs whose data, source preparation or scoring differ."""
    for (name, signature), (other_name, other) in pairwise(signatures_by_name.items()):
        if differences := Signature(signature).format_differences(other, _KEYS_IGNORED_IN_RANKING):
            raise SumbenchError(
                f"{name} and {other_name} cannot share a ranking, because they differ in "
                f"{differences}: report them separately, or run them with the same settings."
            )


def merge_signatures(signatures: Sequence[Mapping[str, str]]) -> Signature:
    """Join the distinct values of each key with `+`. A data set keeps its first name."""
    values_by_key: dict[str, dict[str | None, str]] = {}
    for signature in signatures:
        for key, value in signature.items():
            values_by_key.setdefault(key, {}).setdefault(_normalize_value(key, value), value)
    return Signature({key: "+".join(values.values()) for key, values in values_by_key.items()})
