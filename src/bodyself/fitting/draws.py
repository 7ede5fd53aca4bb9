"""Posterior draws as netCDF, in the layout that ArviZ reads."""

import re
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import xarray as xr

# In netCDF a slash separates groups, a space separates the names of coordinates, no name may hold
# a control character, and any text ends at a null.
_IN_NAMES = re.compile(r"[%/\s\x00-\x1f\x7f]")
_IN_LABELS = re.compile(r"\x00|%(?=[0-9A-Fa-f]{2})")


def write_draws(draws: xr.Dataset, path: Path) -> None:
    """Write `draws` as the group `posterior`."""
    draws = _recode(draws, _escaping(_IN_NAMES), _escaping(_IN_LABELS))
    # Through memory, because HDF5 does not fail cleanly on a full disk.
    buffer = BytesIO()
    draws.to_netcdf(buffer, group="posterior", engine="h5netcdf")
    path.write_bytes(buffer.getvalue())


def read_draws(path: Path) -> xr.Dataset:
    """Read what `write_draws` wrote."""
    return _recode(xr.load_dataset(path, group="posterior", engine="h5netcdf"), unquote, unquote)


def _escaping(pattern: re.Pattern[str]) -> Callable[[str], str]:
    return lambda text: pattern.sub(lambda found: quote(found[0], safe=""), text)


def _recode(
    draws: xr.Dataset, name: Callable[[str], str], label: Callable[[str], str]
) -> xr.Dataset:
    """Change the name of every variable, and every text in the coordinates."""
    labels = {
        key: (x.dims, np.array([label(y) if isinstance(y, str) else y for y in x.values], object))
        for key, x in draws.coords.items()
        if x.dtype.kind in "OUT"
    }
    names = {key: name(key) for key in map(str, draws.variables) if name(key) != key}
    return draws.assign_coords(labels).rename_vars(names)
