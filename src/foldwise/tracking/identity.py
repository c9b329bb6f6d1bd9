"""The project's id, by which it modifies only its own runs and models on a shared server."""

import socket
from pathlib import Path

from pydantic import Field

from foldwise import paths
from foldwise.utils.hashing import hash_values
from foldwise.utils.records import Record

PROJECT_ID_LENGTH = 8


class ProjectIdentity(Record):
    """The content of `paths.PROJECT_ID_FILE`: the id, and the directory in which it was last used."""

    project_id: str = Field(alias="id")
    directory: str = Field(alias="folder")


def resolve_project_id(project_name: str | None) -> str:
    """Return the config's `project` if it is set, and otherwise an id that is stored in the project.

    A moved project keeps its id, and a copy gets a new one.
    """
    if project_name:
        return project_name
    directory = str(Path.cwd())
    project_id = hash_values(socket.gethostname(), directory)[:PROJECT_ID_LENGTH]
    if paths.PROJECT_ID_FILE.exists():
        identity = ProjectIdentity.read(paths.PROJECT_ID_FILE)
        if not _is_copy(identity, directory):
            project_id = identity.project_id
    ProjectIdentity(project_id=project_id, directory=directory).write(paths.PROJECT_ID_FILE)
    return project_id


def _is_copy(identity: ProjectIdentity, directory: str) -> bool:
    """Return whether `identity` comes from another directory, which still uses it."""
    if identity.directory == directory:
        return False
    original_path = Path(identity.directory, paths.PROJECT_ID_FILE)
    return original_path.exists() and ProjectIdentity.read(original_path).project_id == identity.project_id
