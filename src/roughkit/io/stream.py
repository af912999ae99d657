"""The bytes of a file or of standard input, unpacked, and as UTF-8 where they are text."""

import codecs
import gzip
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, filterfalse
from pathlib import Path
from typing import IO, cast

from roughkit.errors import InputError, option
from roughkit.io import limits
from roughkit.io.raw import Request, excerpt
from roughkit.text import listed

BLOCK_BYTES = 4_000_000

# Windows-1250 is no candidate: a few Western accents (España, £5) are too often taken for it.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp1253", "cp1254", "cp932", "gb18030", "euc_kr"),
)


class _Replayed:
    """A stream whose first bytes can be looked at, even on a pipe."""

    def __init__(self, file: IO[bytes] | gzip.GzipFile) -> None:
        self._file = file
        self.head = self._unread = file.read(65_536)
        self.n_read = 0

    def read(self, size: int) -> bytes:
        data, self._unread = self._unread[:size], self._unread[size:]
        data += self._file.read(size - len(data))
        self.n_read += len(data)
        return data


class Stream:
    """An open file, to be read once: `whole`, or as `text_blocks`.

    `head` is the start of the unpacked content, and `path` is set if a library can open it too.
    `ending` is that of the file's name, without .gz.
    The text blocks are valid UTF-8, and each ends with a line end.
    """

    def __init__(self, file: IO[bytes], path: Path | None, request: Request) -> None:
        self._request, self._size = request, path.stat().st_size if path else 0
        self._raw = self._content = _Replayed(file)
        self.packed = self._raw.head.startswith(b"\x1f\x8b")
        if self.packed:
            self._content = _Replayed(gzip.GzipFile(fileobj=cast(IO[bytes], self._raw)))
            if path and not request.in_batches:
                self._measure(path)
        self.head = self._content.head
        self.path = None if self.packed else path
        self.ending = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
        self.text_blocks = self._text_blocks()

    def _measure(self, path: Path) -> None:
        """Unpack once and keep nothing, so that refusing a file takes no memory."""
        self.check_size()
        with gzip.open(path) as file:
            while file.read(BLOCK_BYTES):
                limits.check_unpacked_size(self._request.source, file.tell(), self._size)

    def check_size(self) -> None:
        """Refuse what is too large to hold whole, as early as that can be known."""
        size = max(self._size, self._raw.n_read)
        limits.check_file_size(self._request.source, size)
        if self.packed:
            limits.check_unpacked_size(self._request.source, self._content.n_read, size)

    def whole(self) -> bytes:
        return b"".join(self._chunks(limited=True))

    def first_block(self) -> bytes:
        """Return the first of the `text_blocks`, without taking it from them."""
        first = next(self.text_blocks, b"")
        self.text_blocks = chain([first], self.text_blocks)
        return first

    def _text_blocks(self) -> Iterator[bytes]:
        rest = b""
        for at, chunk in enumerate(self._utf8_chunks()):
            chunk = chunk if at else chunk.removeprefix(codecs.BOM_UTF8)
            end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
            if end:
                n_more = chunk.find(b"\n") + 1 or chunk.find(b"\r")
                limits.check_row_size(self._request.source, len(rest) + n_more)
                yield b"".join((rest, memoryview(chunk)[:end]))
            rest = chunk[end:] if end else rest + chunk
            limits.check_row_size(self._request.source, len(rest))
        if rest:
            yield rest + b"\n"

    def _chunks(self, *, limited: bool) -> Iterator[bytes]:
        while chunk := self._content.read(BLOCK_BYTES):
            if limited:
                self.check_size()
            yield chunk

    def _utf8_chunks(self) -> Iterator[bytes]:
        chunks = self._chunks(limited=not self._request.in_batches)
        for chunk in chunks:
            if not chunk.isascii():
                chunk += self._content.read(3)  # chardet must see the first accent whole
            if encoding := self._request.options.encoding or _encoding(chunk, self._request):
                try:
                    yield from map(str.encode, codecs.iterdecode(chain([chunk], chunks), encoding))
                except UnicodeError:
                    raise not_text(self._request.source, encoding) from None
            else:
                yield chunk


def _encoding(chunk: bytes, request: Request) -> str | None:
    """Return the encoding that chardet finds, or None for ASCII, which shows none."""
    if chunk.isascii() and b"\0" not in chunk:
        return None
    import chardet

    encoding = chardet.detect(
        chunk, max_bytes=len(chunk), include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    remembered = request.reading and request.reading.encoding
    if remembered and not (encoding or "").startswith("utf"):
        return remembered
    if encoding in (None, "ascii"):  # chardet calls text with stray NULs binary
        return None if chunk.isascii() else "utf-8"
    if encoding and not encoding.startswith("utf"):
        request.encoding = encoding
        cells = re.split(r'[,;|\t"\r\n]', chunk.decode(encoding, "replace"))
        words = listed(dict.fromkeys(filterfalse(str.isascii, cells)), 3, excerpt)
        request.note(
            f"The text was read as {encoding}, which gives {words}. If that is garbled, give "
            f"{option('encoding')}, such as cp1250 for Central European text.",
            warning=True,
        )
    return encoding


@contextmanager
def open_stream(path: Path | None, request: Request) -> Iterator[Stream]:
    """Open a file, or standard input for None."""
    with ExitStack() as stack:
        if path is None and (sys.stdin is None or sys.stdin.isatty()):
            raise InputError("Nothing is piped to standard input. Pipe a table, or name a file.")
        try:
            file = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
        except FileNotFoundError:
            raise InputError(f"There is no file {request.source}.") from None
        except OSError as error:
            raise InputError(f"Cannot read {request.source}: {error.strerror}.") from None
        try:
            yield Stream(file, path if path and path.is_file() else None, request)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise damaged(request.source, "gzip") from None


def not_text(source: str, encoding: str) -> InputError:
    return InputError(
        f"{source} is neither {encoding} text throughout nor a table in a known format. "
        f"If it is text, give {option('encoding')}."
    )


def damaged(source: str, format: str) -> InputError:
    return InputError(f"{source} is cut short or damaged, as {format}. Save or copy it again.")


def unsupported(source: str, format: str, error: BaseException) -> InputError:
    """Return the error for a file that a library gave up on, though it may be sound."""
    reason = str(error).strip().partition("\n")[0][:200]
    return InputError(
        f"The {format} reader cannot read {source}: {reason!r}. Save the table again, or as CSV."
    )
