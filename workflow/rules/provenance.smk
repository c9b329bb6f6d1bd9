"""What the run is made from: the check of the data's hashes, the custom code, and `foldwise plan`."""

from foldwise.execution.data_hashes import check_data_hashes
from foldwise.execution.preview.columns import check_columns
from foldwise.execution.preview.planner import Planner
from foldwise.tracking.custom_code import CustomCode
from foldwise.tracking.provenance import build_provenance

try:
    check_data_hashes(cfg, FILE_HASHES)
    CUSTOM_CODE = CustomCode.from_grid(grid)
except InputError as error:
    exit_with_error(str(error))

planner = Planner(
    runner,
    lambda: build_provenance(PUBLIC_CONFIG, FILE_HASHES, CUSTOM_CODE),
    len(grid.pipelines),
    check_columns=lambda: check_columns(MERGE_CONFIG | {"predict": PREDICT_FILE_CONFIG}, cfg.data_directory),
)
hooks.schedule_handlers.append(planner.handle_schedule)
