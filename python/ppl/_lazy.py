"""A store whose draws are read only when they are used."""

import json
import os
from pathlib import Path
from typing import Any

import xarray as xr
from zarr.storage import LocalStore

from ._errors import StorageError


class _OneRun(LocalStore):
    """A later run may take the path, and its draws must not pass for this one's."""

    def __init__(self, root: Path, *, read_only: bool = True) -> None:
        super().__init__(root, read_only=read_only)
        self._run = self._current_run()

    def _current_run(self) -> str | None:
        try:
            attributes = json.loads((self.root / "zarr.json").read_bytes())["attributes"]
            return str(json.loads(attributes["ppl_manifest"])["id"])
        except (OSError, ValueError, KeyError):
            return None

    async def get(self, *arguments: Any, **options: Any) -> Any:
        content = await super().get(*arguments, **options)
        if self._current_run() != self._run:
            raise StorageError(
                f"{self.root} has been replaced or removed since this fit was opened"
            )
        return content


def open_lazily(path: str | os.PathLike[str]) -> xr.DataTree:
    store: Any = _OneRun(Path(path).absolute())
    return xr.open_datatree(store, engine="zarr")
