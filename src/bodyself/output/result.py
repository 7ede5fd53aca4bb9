"""The base of the results that have a report: it saves, loads and shows what they declare."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from inspect import signature
from operator import attrgetter
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, get_type_hints

import msgspec

from bodyself.errors import InputError
from bodyself.output import REPORT
from bodyself.output.folder import Content, check_writable, read_folder, write_folder
from bodyself.output.notebook import notebook_html
from bodyself.output.record import RECORD, Run
from bodyself.output.style import FORMATS, Figure, figure_files


class Stored(NamedTuple):
    """An attribute that is not a table, and the functions that write and read its file."""

    attribute: str
    write: Callable[[Any, Path], None]
    read: Callable[[Path], Any]


class Result(ABC):
    """A subclass is a dataclass of tables and a `run`, annotated with its own kind of `Run`."""

    COMMAND: ClassVar[str]
    TABLES: ClassVar[Mapping[str, str]]  # by file name, the attribute that it holds
    OTHER_FILES: ClassVar[Mapping[str, Stored]] = {}
    FIGURES: ClassVar[tuple[str, ...]]  # every name that `draw` may give
    OVERVIEW: ClassVar[str | None] = None  # the file that holds `overview`
    TITLE: ClassVar[str]  # in a notebook
    SHOWN: ClassVar[tuple[str, ...]]  # the tables that a notebook shows

    run: Run

    @abstractmethod
    def overview(self) -> str:
        """The findings in plain words, as the command prints them."""

    @abstractmethod
    def sentences(self) -> list[str]:
        """The main findings, without tables."""

    @abstractmethod
    def draw(self) -> dict[str, Figure]:
        """The figures to save, by name."""

    @abstractmethod
    def page(self, pictures: Mapping[str, bytes]) -> str:
        """The text of `report.html`. `pictures` holds the figures' files by name."""

    def __repr__(self) -> str:
        return f"<{self.TITLE}. Print its overview() for the findings.>"

    def _repr_html_(self) -> str:
        tables = {name: getattr(self, name) for name in self.SHOWN}
        return notebook_html(self.TITLE, self.sentences(), tables)

    def save(self, folder: str | Path) -> None:
        """Write everything into `folder`, replacing the same command's results and nothing else."""
        pictures = figure_files(self.draw())
        files: dict[str, Content] = {name: attrgetter(x)(self) for name, x in self.TABLES.items()}
        for name, stored in self.OTHER_FILES.items():
            files[name] = partial(stored.write, getattr(self, stored.attribute))
        if self.OVERVIEW:
            files[self.OVERVIEW] = self.overview() + "\n"
        files |= {**pictures, REPORT: self.page(pictures)}
        write_folder(folder, self.COMMAND, files, self.run.as_dict())

    @classmethod
    def check_folder(cls, folder: str | Path) -> None:
        """Raise now the error that `save` would raise about `folder` after the work."""
        pictures = [f"{name}.{suffix}" for name in cls.FIGURES for suffix in FORMATS]
        names = [*cls.TABLES, *cls.OTHER_FILES, *pictures, cls.OVERVIEW, REPORT]
        check_writable(folder, cls.COMMAND, filter(None, names))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Read what `save`, or the command's `--out`, wrote into `folder`."""
        readers = {name: stored.read for name, stored in cls.OTHER_FILES.items()}
        files, record = read_folder(folder, cls.COMMAND, readers)
        attributes = {**cls.TABLES, **{name: x.attribute for name, x in cls.OTHER_FILES.items()}}
        try:
            run = msgspec.convert(record, get_type_hints(cls)["run"])
            parts = {attribute: files[name] for name, attribute in attributes.items()}
        except (msgspec.ValidationError, KeyError) as error:
            raise InputError(
                f"The {RECORD} in {folder} lacks what the results need ({error}). "
                f"Run `bodyself {cls.COMMAND}` again."
            ) from error
        return cls._restored(parts, run)

    @classmethod
    def _restored(cls, parts: dict[str, Any], run: Any) -> Self:
        """From its saved attributes. Those that are properties will be computed again."""
        given = parts | {"run": run}
        return cls(**{name: given[name] for name in signature(cls).parameters})
