"""Outputs that are either whole or absent."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from roughkit.errors import InputError

PathLike = str | os.PathLike[str]

_SCRATCH = ".roughkit-*.part"


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path on the same disk, and rename it to `path` if the block succeeds."""
    given = Path(path)
    if given.is_dir():
        raise InputError(f"Cannot write {str(path)!r}: it is a folder. Give a file name.")
    if given.exists() and not given.is_file():
        yield given  # a pipe or a device holds no earlier output, and must not be replaced
        return
    target = given.resolve()
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {str(path)!r}: there is no folder {str(given.parent)!r}.")
    scratch = target.with_name(_SCRATCH.replace("*", secrets.token_hex(6)))
    temporary = scratch / f"output{target.suffix}"
    try:
        with _in_use(scratch):
            temporary.touch()
            if target.exists():
                shutil.copymode(target, temporary)  # a private file stays private
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(target)
    except OSError as error:
        if error.errno and (error.filename is None or scratch.name in str(error.filename)):
            error.filename = str(path)
        raise


@contextmanager
def _in_use(scratch: Path) -> Iterator[None]:
    """Make a scratch folder for the block, and remove those that killed runs left beside it."""
    for other in scratch.parent.glob(_SCRATCH):
        with suppress(OSError):
            _remove_if_abandoned(other)
    try:
        scratch.mkdir()
        with (scratch / "lock").open("wb", buffering=0) as lock:
            if _lock(lock.fileno()):
                lock.write(b"1")
            yield
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _remove_if_abandoned(scratch: Path) -> None:
    """A lock ends with its process. An empty lock file is one that was not locked yet."""
    with (scratch / "lock").open("rb+") as lock:
        is_free = lock.read(1) and _lock(lock.fileno(), wait=False)
    if is_free and not scratch.is_symlink():
        (scratch / "lock").unlink()  # Windows has no `flock`, but refuses this while it is open
        shutil.rmtree(scratch)


def _lock(descriptor: int, *, wait: bool = True) -> bool:
    """Lock an open file until it is closed. False if it is taken, or the disk has no locks."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except OSError:
            return False
    return True


@contextmanager
def taking_turns(folder: PathLike) -> Iterator[None]:
    """Wait until no other run is inside this block for the same folder."""
    with ExitStack() as stack:
        with suppress(PermissionError):  # Windows opens no folder
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            _lock(descriptor)
        yield


def refuse_overwrite(output: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an output that is one of the inputs, under any name or link, or a part of a folder."""
    if not os.path.isfile(output):
        return
    target = Path(output).resolve()
    folders = target.parents if target.suffix.lower() in (".parquet", ".pq", ".parq") else ()
    for source in filter(None, inputs):
        path = Path("/dev/stdin" if source == "-" else source)
        if os.path.exists(path) and any(map(path.samefile, [target, *folders])):
            raise InputError(f"The output {str(output)!r} is also an input. Choose another name.")
