"""The cache of builds, with a stand-in for the compiler."""

import logging
import multiprocessing
import os
import signal
import threading

import pytest

from tilework import _cache

PROCESSES = multiprocessing.get_context("fork")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    monkeypatch.delenv("TILEWORK_CACHE_MEGABYTES", raising=False)


def fetch(key, content=b"built", read=(), during=lambda: None):
    """The entry's content, and whether it had to be built."""
    built = []

    def build(file):
        built.append(file.write_bytes(content))
        during()
        return read

    with _cache.entry(key, "file", build, "it") as file:
        return file.read_bytes(), bool(built)


def size_of_cache():
    return sum(file.stat().st_size for file in _cache.root().rglob("*") if file.is_file())


def test_an_entry_is_built_once_for_its_key():
    assert [fetch(1), fetch(1, b"other"), fetch(2, b"other")] == [(b"built", True), (b"built", False), (b"other", True)]


@pytest.mark.parametrize("name", ["file", "manifest.json"])
@pytest.mark.parametrize("damage", [b"", b"buil", b"guilt", b"[]", b"{}", b"\xff", None])
def test_a_damaged_entry_is_rebuilt(name, damage):
    fetch(1)
    (file,) = _cache.root().rglob(name)
    file.unlink() if damage is None else file.write_bytes(damage)
    assert [fetch(1), fetch(1)] == [(b"built", True), (b"built", False)]


def test_a_changed_input_is_rebuilt_and_old_builds_go(tmp_path):
    header = tmp_path / "header"
    for number in range(6):
        header.write_text(str(number))
        assert [fetch(1, read=[header])[1] for _ in range(2)] == [True, False]
    assert len(list(_cache.root().rglob("file"))) == 2


def test_an_input_that_is_saved_during_the_build_is_not_trusted(tmp_path):
    header = tmp_path / "header"
    header.write_text("old")

    def save():
        (file,) = _cache.root().rglob("file")
        while header.stat().st_ctime_ns <= file.stat().st_ctime_ns:  # the file system's clock is coarse
            header.write_text("new")

    fetch(1, b"of old", [header], save)
    assert fetch(1, b"of new", [header]) == (b"of new", True)


def test_a_failed_or_killed_build_leaves_no_entry():
    with pytest.raises(ZeroDivisionError):
        fetch(1, b"half", during=lambda: 1 / 0)
    child = PROCESSES.Process(target=lambda: fetch(1, b"half", during=lambda: os.kill(os.getpid(), signal.SIGKILL)))
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    assert fetch(1) == (b"built", True)


def fetch_many(_):
    results = [fetch(key, bytes([key]) * 1000) for key in range(30)]
    assert [content for content, _ in results] == [bytes([key]) * 1000 for key in range(30)]
    return sum(built for _, built in results)


def test_processes_share_the_work():
    with PROCESSES.Pool(6) as pool:
        assert sum(pool.map(fetch_many, range(6), 1)) == 30


def test_processes_that_evict_do_not_disturb_each_other(monkeypatch):
    monkeypatch.setenv("TILEWORK_CACHE_MEGABYTES", "0")
    with PROCESSES.Pool(6) as pool:
        assert sum(pool.map(fetch_many, range(12), 1)) > 30


def test_the_least_recent_go_but_not_those_in_use(monkeypatch):
    monkeypatch.setenv("TILEWORK_CACHE_MEGABYTES", "1")
    third = bytes(300_000)
    with _cache.entry("held", "file", lambda file: file.write_bytes(third) and []) as held:
        for key in range(5):
            fetch(key, third)
            for folder in _cache.root().iterdir():  # as if a minute had passed
                os.utime(folder, (0, folder.stat().st_mtime - 60))
            assert size_of_cache() <= 1 << 20
        assert held.exists()
    assert [fetch(key, third)[1] for key in (4, 3, 2)] == [False, False, True]
    monkeypatch.setenv("TILEWORK_CACHE_MEGABYTES", "1 GB")
    with pytest.raises(ValueError, match="TILEWORK_CACHE_MEGABYTES must be a whole number, but is '1 GB'"):
        fetch(1)


def test_a_long_build_is_reported(monkeypatch, caplog):
    monkeypatch.setattr(_cache, "FIRST_REPORT_SECONDS", 0)
    reported = threading.Event()
    monkeypatch.setattr(logging.getLogger("tilework"), "filters", [lambda _: reported.set() or True])
    fetch(1, during=lambda: reported.wait(60))
    assert caplog.messages[0].startswith("tilework: compiling it, ")
