"""The command that hands out the example files."""

from typing import Annotated

from cyclopts import Parameter

from bodyself.cli.output import show


def examples(
    folder: Annotated[
        str, Parameter(name="DIR", help="Where to put them (default: examples).")
    ] = "examples",
    /,
) -> None:
    """Copy the example files into a folder, overwriting nothing."""
    import bodyself

    if copied := bodyself.examples(folder):
        show(f"Copied into {folder}: {', '.join(file.name for file in copied)}.")
    else:
        show(f"Nothing was copied: {folder} already has a file of each name.")
