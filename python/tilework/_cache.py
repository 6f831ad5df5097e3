"""Built files on disk, shared by all of a user's processes.

An entry is a folder. Each build in it has a subfolder of its own, and `manifest.json` names the one that was finished
last. Whoever uses an entry holds a shared lock on it, which keeps it from eviction, and whoever tests or builds it
holds another alone. The system drops both when a process is killed.
"""

import fcntl
import hashlib
import json
import logging
import os
import shutil
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

DEFAULT_MEGABYTES = 2048
FIRST_REPORT_SECONDS = 5.0
LATER_REPORT_SECONDS = 15.0

Build = Callable[[Path], Iterable[Path]]
"""Writes the file that it is given. It returns the files that it read and that the key does not stand for."""


def root() -> Path:
    return (Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tilework" / "builds").resolve()


def _most_bytes() -> int:
    text = os.environ.get("TILEWORK_CACHE_MEGABYTES", "").strip() or str(DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise ValueError(f"TILEWORK_CACHE_MEGABYTES must be a whole number, but is {text!r}")
    return int(text) << 20


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _finished(folder: Path) -> Path | None:
    """The entry's file, if it is whole and what it was built from is unchanged."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((folder / "manifest.json").read_bytes())
        file: Path = folder / manifest["file"]
        is_current = all(_digest(Path(name)) == digest for name, digest in manifest["read"])
        if is_current and zlib.crc32(file.read_bytes()) == manifest["crc"]:
            return file
    return None


def _build(folder: Path, name: str, build: Build) -> Path:
    # The latest of the earlier builds stays, since another process may have found it a moment ago.
    for stale in sorted(filter(Path.is_dir, folder.iterdir()), key=os.path.getmtime)[:-1]:
        shutil.rmtree(stale, ignore_errors=True)
    file = Path(tempfile.mkdtemp(dir=folder), name)
    start = file.parent.stat().st_ctime_ns
    try:
        # The compiler may have read either version of a file that was saved meanwhile.
        read = [(str(each), _digest(each) if each.stat().st_ctime_ns <= start else None) for each in build(file)]
    except BaseException:
        shutil.rmtree(file.parent, ignore_errors=True)
        raise
    manifest = {"file": str(file.relative_to(folder)), "crc": zlib.crc32(file.read_bytes()), "read": read}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return file


def _is_in_place(lock: IO[str]) -> bool:
    """Whether no eviction has removed this lock's file since it was opened."""
    return os.fstat(lock.fileno()).st_nlink > 0 and os.path.exists(lock.name)


@contextmanager
def _in_use(folder: Path) -> Iterator[None]:
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = open(folder / "in-use", "a+")  # noqa: SIM115
        except FileNotFoundError:
            continue
        with lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            if _is_in_place(lock):
                os.utime(folder)
                yield
                return


def _evict(most_bytes: int) -> None:
    """Removes the entries that were used longest ago, but none that is in use."""
    entries = []
    for folder in root().iterdir():
        with suppress(FileNotFoundError):
            size = sum(
                os.lstat(Path(parent, name)).st_size for parent, _, names in os.walk(folder) for name in [".", *names]
            )
            entries.append((folder.stat().st_mtime_ns, size, folder))
    total = sum(size for _, size, _ in entries)
    for _, size, folder in sorted(entries):
        if total <= most_bytes:
            return
        with suppress(OSError), open(folder / "in-use", "a+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if _is_in_place(lock):
                # In one step, so that nobody starts on a folder that is half gone.
                shutil.rmtree(folder.rename(tempfile.mkdtemp(dir=root())), ignore_errors=True)
                total -= size


@contextmanager
def _progress(what: str) -> Iterator[None]:
    """Says what takes so long. The logger writes to the standard error unless the program sets it up otherwise."""
    start, done = time.monotonic(), threading.Event()

    def report() -> None:
        pause = FIRST_REPORT_SECONDS
        while not done.wait(pause):
            logging.getLogger("tilework").warning("tilework: compiling %s, %.0f s", what, time.monotonic() - start)
            pause = LATER_REPORT_SECONDS

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        done.set()
        reporter.join()


@contextmanager
def entry(key: object, name: str, build: Build, what: str = "") -> Iterator[Path]:
    """The file `name` for this key, which stays until the block ends. It is built if it is missing, stale or damaged.

    With `what`, a long wait is reported.
    """
    most_bytes = _most_bytes()
    folder = root() / hashlib.sha256(ascii((name, key)).encode()).hexdigest()[:32]
    with _in_use(folder):
        with _progress(what) if what else nullcontext(), open(folder / "building", "a+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (file := _finished(folder)) is None:
                file = _build(folder, name, build)
                _evict(most_bytes)
        yield file
