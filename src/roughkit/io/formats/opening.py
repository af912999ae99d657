"""Which format a file has, and the reader for it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roughkit.errors import InputError, option
from roughkit.io.formats.arff import read_arff
from roughkit.io.formats.delimited import read_delimited
from roughkit.io.formats.demo import read_demo
from roughkit.io.formats.matlab import read_matlab
from roughkit.io.formats.parquet import read_parquet, read_parquet_folder
from roughkit.io.formats.rses import read_rses
from roughkit.io.formats.xlsx import read_xlsx
from roughkit.io.raw import RawTable, Request
from roughkit.io.stream import Stream, open_stream
from roughkit.runtime.fork import check_polars_can_run

_BINARY = {"xlsx": rb"PK\x03\x04", "Parquet": rb"PAR1", "MATLAB": rb"MATLAB \d\.\d MAT-file"}
_COMMENTS = rb"\s*+(?:%[^\r\n]*+\s*+)*+"
_DECLARED = {
    "ARFF": _COMMENTS + rb"(?i:@relation|@attribute)\s",
    "RSES": _COMMENTS + rb"TABLE\s[^\r\n]*+" + _COMMENTS + rb"ATTRIBUTES\s",
}
_FOREIGN = {
    "an old or password-protected Excel workbook": rb"\xd0\xcf\x11\xe0",
    "a PDF document": rb"%PDF-",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "an archive other than gzip": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
    "a web page or XML": rb"\s*<(?i:!doctype|html|\?xml)",
    "JSON": rb'\s*\[?\s*\{\s*"[^"]*"\s*:',
    "a Git LFS pointer": rb"version https://git-lfs",
}
_BY_ENDING = {
    ".csv": "CSV",
    ".tsv": "CSV",
    ".xlsx": "xlsx",
    ".parquet": "Parquet",
    ".mat": "MATLAB",
    ".arff": "ARFF",
}
_OPTIONS_FOR = {
    "sheet": ("xlsx",),
    "separator": ("CSV",),
    "skip": ("CSV", "xlsx"),
    "header": ("CSV", "xlsx"),
    "encoding": ("CSV", "ARFF", "RSES"),
}


@contextmanager
def open_table(request: Request) -> Iterator[RawTable]:
    check_polars_can_run()
    name = os.fspath(request.path)
    path = None if request.path == "-" else Path(os.path.expanduser(name))
    if name.startswith("demo:"):
        _check_options("demo", request)
        yield read_demo(name.removeprefix("demo:"))
    elif path and os.path.isdir(path):
        _check_options("Parquet", request)
        yield read_parquet_folder(path, request)
    else:
        with open_stream(path, request) as stream:
            yield _read(stream, name.lower(), request)


def _read(stream: Stream, name: str, request: Request) -> RawTable:
    if not stream.head:
        raise InputError(f"{request.source} is empty.")
    if name.endswith(".gz") and not stream.packed:
        raise InputError(f"{request.source} is not a gzip file. Take .gz off its name.")
    if foreign := _recognised(_FOREIGN, stream.head):
        raise InputError(f"{request.source} is {foreign}. Save the table as CSV, xlsx or Parquet.")
    readers = {
        "xlsx": read_xlsx,
        "Parquet": read_parquet,
        "MATLAB": read_matlab,
        "ARFF": read_arff,
        "RSES": read_rses,
        "CSV": read_delimited,
    }
    format = _recognised(_BINARY, stream.head)
    format = format or _recognised(_DECLARED, stream.first_block()) or "CSV"
    ending = stream.ending
    if _BY_ENDING.get(ending, format) != format:
        content = {"CSV": f"is no {_BY_ENDING[ending]} file", "xlsx": "holds xlsx or a zip archive"}
        raise InputError(
            f"{request.source} ends in {ending} but {content.get(format, f'holds {format}')}. "
            "Give it the ending of its format, or save it again."
        )
    _check_options(format, request)
    return readers[format](stream, request)


def _recognised(signatures: dict[str, bytes], head: bytes) -> str | None:
    return next((name for name, pattern in signatures.items() if re.match(pattern, head)), None)


def _check_options(format: str, request: Request) -> None:
    """Warn rather than refuse: one set of options may serve a training and a test file."""
    for key, formats in _OPTIONS_FOR.items():
        if getattr(request.options, key) is not None and format not in formats:
            request.note(f"{option(key)} has no effect on a {format} table.", warning=True)
