"""The copy of the model card in `results/model`, which travels with that directory.

It is no output of a rule: the model does not depend on the card, so a new card must not rerun `package`.
"""

from foldwise import paths
from foldwise.execution.manifest import Manifest, record_outputs
from foldwise.utils.files import write_bytes

CARD_COPY_FILE = paths.MODEL_DIRECTORY / paths.MODEL_CARD_FILE.name


def update_model_card_copy() -> None:
    """Copy the card into the model, or delete the copy if there is no card. Stale results must be archived first."""
    if not paths.MODEL_CARD_FILE.exists() or not paths.MODEL_DIRECTORY.exists():
        if CARD_COPY_FILE.exists():
            Manifest().delete_files(CARD_COPY_FILE)
        return
    content = paths.MODEL_CARD_FILE.read_bytes()
    if not CARD_COPY_FILE.exists() or CARD_COPY_FILE.read_bytes() != content:
        record_outputs([CARD_COPY_FILE])
        write_bytes(CARD_COPY_FILE, content)
