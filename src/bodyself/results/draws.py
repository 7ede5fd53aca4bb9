"""Posterior draws as netCDF, in the layout that ArviZ reads."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

import xarray as xr

from bodyself.errors import InputError


def write_draws(draws: xr.Dataset, path: Path) -> None:
    """Write `draws` as the group `posterior`."""
    # In netCDF a slash separates groups, and a space separates the names of coordinates.
    escapes = str.maketrans({"%": "%25", "/": "%2F", " ": "%20"})
    draws = _rename(draws, lambda name: name.translate(escapes))
    draws.to_netcdf(path, group="posterior", engine="h5netcdf")


def read_draws(path: Path) -> xr.Dataset:
    """Read what `write_draws` wrote."""
    try:
        return _rename(xr.load_dataset(path, group="posterior", engine="h5netcdf"), unquote)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is missing or has been changed: {error}") from error


def _rename(draws: xr.Dataset, change: Callable[[str], str]) -> xr.Dataset:
    names = map(str, draws.variables)
    return draws.rename_vars({name: change(name) for name in names if change(name) != name})
