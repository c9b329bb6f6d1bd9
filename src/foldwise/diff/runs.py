"""Comparing two summary runs."""

from foldwise import paths
from foldwise.comparison.outcomes import PairedOutcome, RelativeOutcome
from foldwise.diff.archive import read_snapshot
from foldwise.diff.pairing import compare_snapshots
from foldwise.diff.records import RunDiff
from foldwise.diff.row_keys import get_key_id
from foldwise.diff.row_matching import IncomparableRunsError
from foldwise.diff.snapshot import Snapshot, SnapshotHeader
from foldwise.diff.stored_runs import StoredRun
from foldwise.diff.unpaired import list_unpaired_scores
from foldwise.tracking.changes import Change, ChangeKind, find_changes
from foldwise.utils.formatting import format_count

OUTCOME_ORDER = (
    RelativeOutcome.WORSE,
    RelativeOutcome.BETTER,
    RelativeOutcome.INCONCLUSIVE,
    RelativeOutcome.EQUIVALENT,
)


def compare_runs(run_a: StoredRun, run_b: StoredRun) -> RunDiff:
    """Compare run B with run A, by a paired test if their snapshots allow one."""
    changes = find_changes(run_a.provenance, run_b.provenance)
    try:
        snapshot_a = _open_snapshot(run_a)
        snapshot_b = _open_snapshot(run_b)
        if changes.data:
            changes.data += _find_table_changes(snapshot_a.header, snapshot_b.header, str(run_a.key), str(run_b.key))
        paired_runs = compare_snapshots(snapshot_a, snapshot_b)
    except IncomparableRunsError as error:
        paired_runs = list_unpaired_scores(run_a, run_b, reason=str(error))
    return RunDiff(
        a=run_a.info,
        b=run_b.info,
        changes=changes,
        final=paired_runs.final,
        pipelines=dict(sorted(paired_runs.pipelines.items(), key=_get_sort_key)),
        added_pipelines=[name for name in run_b.scored_names if name not in run_a.scored_names],
        removed_pipelines=[
            name for name in run_a.scored_names if name not in run_b.scored_names | run_b.failures.keys()
        ],
        failed_pipelines={name: reason for name, reason in run_b.failures.items() if name not in run_a.failures},
        notes=[*paired_runs.notes, *_describe_stopped_pipelines(run_a, run_b), *_describe_holdout_reuse(run_a, run_b)],
    )


def _describe_stopped_pipelines(run_a: StoredRun, run_b: StoredRun) -> list[str]:
    stopped_names = {*run_a.stopped_names, *run_b.stopped_names} & run_a.scored_names & run_b.scored_names
    if not stopped_names:
        return []
    return [f"Not compared: {format_count(len(stopped_names), 'pipeline')} that racing stopped in either run."]


def _describe_holdout_reuse(run_a: StoredRun, run_b: StoredRun) -> list[str]:
    config_a = run_a.provenance.config
    config_b = run_b.provenance.config
    if not config_b.get("holdout") or all(config_a.get(key) == config_b.get(key) for key in ("holdout", "seed")):
        return []
    return ["Run B's holdout set may have rows that run A scored, and that have therefore guided your edits."]


def _get_sort_key(item: tuple[str, PairedOutcome]) -> tuple[int, float]:
    _, result = item
    return OUTCOME_ORDER.index(result.outcome), -abs(result.difference or 0)


def _open_snapshot(run: StoredRun) -> Snapshot:
    if run.snapshot_path is None:
        raise IncomparableRunsError(
            f"The run {run.info.describe()} of foldwise {run.provenance.versions['foldwise']} has no stored "
            "predictions to pair. `foldwise evaluate --against` compares the models on new rows."
        )
    if run.key is None:
        raise IncomparableRunsError(
            f"The predictions of the run {run.info.describe()} are encrypted, and this directory has never run on its "
            f"rows. Append {paths.ROW_KEYS_FILE} of the directory that made it to the one here."
        )
    return read_snapshot(run.snapshot_path, run.key)


def _find_table_changes(header_a: SnapshotHeader, header_b: SnapshotHeader, key_a: str, key_b: str) -> list[Change]:
    """Return what has changed in the table that the models see. Equal keys mean equal ids and labels."""
    changes = []
    if header_a.labelled_count != header_b.labelled_count:
        changes.append(Change(name="labelled rows", before=header_a.labelled_count, after=header_b.labelled_count))
    elif key_a != key_b:
        changes.append(
            Change(name="ids or labels", before=get_key_id(key_a), after=get_key_id(key_b), kind=ChangeKind.FILE)
        )
    hashes_a = header_a.feature_hashes
    hashes_b = header_b.feature_hashes
    if hashes_a.keys() != hashes_b.keys():
        changes.append(Change(name="features", before=list(hashes_a), after=list(hashes_b), kind=ChangeKind.ITEMS))
    if key_a == key_b:
        changes += [
            Change(name=f"feature {name!r}", before=hashes_a[name], after=hashes_b[name], kind=ChangeKind.FILE)
            for name in hashes_b
            if hashes_a.get(name, hashes_b[name]) != hashes_b[name]
        ]
    return changes
