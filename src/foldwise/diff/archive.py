"""A snapshot as a ZIP file, whose members are encrypted with AES-SIV. Equal snapshots give equal bytes.

| member | content |
| --- | --- |
| `key_id` | the identifier of the key; not encrypted |
| `header.json` | the `SnapshotHeader` |
| `rows.npz` | the `ScoredRows` |
| `index.json` | the name of the member with each pipeline's predictions, which equal pipelines share |
| `N.npz` | `y_score` of shape (n_repeats, n_samples, n_outputs), and `y_pred` of shape (n_repeats, n_samples) |
"""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, override

import numpy as np
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from foldwise.diff.row_keys import get_key_id
from foldwise.diff.snapshot import ScoredRows, Snapshot, SnapshotHeader
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.files import write_atomically

KEY_ID_MEMBER = "key_id"
HEADER_MEMBER = "header.json"
ROWS_MEMBER = "rows.npz"
INDEX_MEMBER = "index.json"


def write_snapshot(
    path: Path,
    header: SnapshotHeader,
    rows: ScoredRows,
    predictions: Iterable[tuple[str, Sequence[Predictions]]],
    *,
    key: str,
) -> None:
    """Encrypt a snapshot with `key`. `predictions` yields the items of `Snapshot.predictions` one at a time."""
    cipher = AESSIV(bytes.fromhex(key))
    with write_atomically(path) as temporary_path, zipfile.ZipFile(temporary_path, "w") as archive:

        def write_member(name: str, content: bytes) -> None:
            archive.writestr(zipfile.ZipInfo(name), content)  # A ZipInfo has a constant date.

        members_by_name = {}
        members_by_tag: dict[bytes, str] = {}
        for name, repeats in predictions:
            y_score = np.stack([repeat.y_score for repeat in repeats])
            y_pred = np.stack([repeat.y_pred for repeat in repeats])
            content = cipher.encrypt(_serialize_arrays(y_score=y_score, y_pred=y_pred), None)
            tag = content[:16]  # AES-SIV starts with a MAC of the plaintext.
            if tag not in members_by_tag:
                members_by_tag[tag] = f"{len(members_by_tag)}.npz"
                write_member(members_by_tag[tag], content)
            members_by_name[name] = members_by_tag[tag]

        row_arrays = {name: values for name, values in vars(rows).items() if values is not None}
        write_member(KEY_ID_MEMBER, get_key_id(key).encode())
        write_member(HEADER_MEMBER, cipher.encrypt(header.model_dump_json().encode(), None))
        write_member(ROWS_MEMBER, cipher.encrypt(_serialize_arrays(**row_arrays), None))
        write_member(INDEX_MEMBER, cipher.encrypt(json.dumps(members_by_name).encode(), None))


def read_key_id(path: Path) -> str:
    """Return the identifier of the key with which the snapshot at `path` is encrypted."""
    return _read_member(path, KEY_ID_MEMBER).decode()


def read_snapshot(path: Path, key: str) -> Snapshot:
    """Decrypt a snapshot. The file must remain, since predictions are read on access."""
    archive = _EncryptedArchive(path, key)
    return Snapshot(
        header=SnapshotHeader.model_validate_json(archive.read_bytes(HEADER_MEMBER)),
        rows=ScoredRows(**archive.read_arrays(ROWS_MEMBER)),
        predictions=_StoredPredictions(archive, json.loads(archive.read_bytes(INDEX_MEMBER))),
    )


@dataclass(frozen=True)
class _EncryptedArchive:
    path: Path
    key: str

    def read_bytes(self, member: str) -> bytes:
        return AESSIV(bytes.fromhex(self.key)).decrypt(_read_member(self.path, member), None)

    def read_arrays(self, member: str) -> dict[str, np.ndarray]:
        return dict(np.load(io.BytesIO(self.read_bytes(member))))


@dataclass(frozen=True)
class _StoredPredictions(Mapping[str, Sequence[Predictions]]):
    archive: _EncryptedArchive
    members_by_name: Mapping[str, str]

    @override
    def __getitem__(self, name: str) -> list[Predictions]:
        arrays = self.archive.read_arrays(self.members_by_name[name])
        return list(map(Predictions, arrays["y_score"], arrays["y_pred"], strict=True))

    @override
    def __iter__(self) -> Iterator[str]:
        return iter(self.members_by_name)

    @override
    def __len__(self) -> int:
        return len(self.members_by_name)


def _read_member(path: Path, member: str) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return archive.read(member)


def _serialize_arrays(**arrays: Any) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()
