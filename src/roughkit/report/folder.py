"""Files that belong together, and so are replaced together or not at all."""

import os
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from roughkit.errors import InputError
from roughkit.io.output import PathLike, refuse_overwrite, replacing, taking_turns

MODEL_FILE = "model.json"
REPORT_FILE = "report.html"
MONITOR_FILE = "monitor.html"


def check_folder(
    folder: PathLike,
    inputs: Iterable[PathLike | None],
    names: Iterable[str] = (MODEL_FILE, REPORT_FILE),
) -> None:
    """Refuse, before any work is done, a folder that files of those names cannot go to."""
    nearest = next(path for path in [Path(folder), *Path(folder).parents] if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{str(nearest)!r} is a file, but saving needs a folder. Name another.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"The folder {str(nearest)!r} cannot be written to. Name another.")
    sources = list(inputs)
    for name in names:
        refuse_overwrite(Path(folder, name), sources)


def write_together(folder: PathLike, contents: Mapping[str, bytes]) -> None:
    """Rename no file into place until all are on the disk, nor while another run does so."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    with taking_turns(folder), _uninterrupted(), ExitStack() as renames:
        for name, content in contents.items():
            with renames.enter_context(replacing(Path(folder, name))).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and termination back until the block ends."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    handlers = {
        number: signal.signal(number, lambda received, _: caught.append(received))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])
