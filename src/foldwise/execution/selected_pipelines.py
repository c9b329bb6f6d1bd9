"""The files through which a job depends on one selected pipeline, and on neither its name, its rank nor the others."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from foldwise.model_selection.results import PipelineResult
from foldwise.pipeline.grid import PipelineSpec
from foldwise.utils.files import write_bytes
from foldwise.utils.hashing import hash_values
from foldwise.utils.records import Record


class SelectedPipeline(Record):
    """A pipeline to fit again.

    Attributes
    ----------
    spec : PipelineSpec
        Its definition, in which each component is named by a hash of its method and parameters.
    code_key : str
        A hash of the code that it runs, which becomes part of the content key of the job that reads the file.
    result : PipelineResult or None
        Its fold scores and tuned parameters, for a job that needs them.
    """

    spec: PipelineSpec
    code_key: str
    result: PipelineResult | None = None

    @classmethod
    def from_spec(cls, spec: PipelineSpec, code_keys: Mapping[str, str]) -> Self:
        """Create the record of `spec`. `code_keys` has the hash of each pipeline's code, by pipeline name."""
        components = {
            axis: component.with_params({"name": hash_values(component.method, component.raw_params)})
            for axis, component in spec.components.items()
        }
        return cls(spec=spec.model_copy(update={"components": components}), code_key=code_keys[spec.name])

    @classmethod
    def from_result(cls, result: PipelineResult, code_keys: Mapping[str, str]) -> Self:
        """Like `from_spec`, with the result's fold scores and tuned parameters."""
        selected = cls.from_spec(result.spec, code_keys)
        selected.result = PipelineResult(
            pipeline_name=selected.spec.name,
            spec=selected.spec,
            status=result.status,
            fold_scores={name: values for name, values in result.fold_scores.items() if not name.endswith("_seconds")},
            best_params=result.best_params,
        )
        return selected


def write_selected_pipelines(pipelines: Sequence[SelectedPipeline], outputs: Mapping[str, Path], prefix: str) -> None:
    """Write the pipeline at each rank to the output PREFIX_RANK. The file of a rank without a pipeline is empty."""
    rank_count = sum(name.startswith(f"{prefix}_") for name in outputs)
    for rank in range(rank_count):
        path = outputs[f"{prefix}_{rank}"]
        if rank < len(pipelines):
            pipelines[rank].write(path)
        else:
            write_bytes(path, b"")


def read_selected_pipeline(path: Path) -> SelectedPipeline | None:
    """Read a file of `write_selected_pipelines`, or return None if its rank has no pipeline."""
    return SelectedPipeline.read(path) if path.stat().st_size else None


def read_distinct_specs(paths: Iterable[Path]) -> list[PipelineSpec]:
    """Read the definitions in files of `write_selected_pipelines`, in order and without duplicates."""
    pipelines = filter(None, map(read_selected_pipeline, paths))
    return list({pipeline.spec.name: pipeline.spec for pipeline in pipelines}.values())
