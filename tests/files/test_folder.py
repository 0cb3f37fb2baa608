import errno
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from evenhand import InputError
from evenhand.files import folder
from evenhand.files.folder import write_files


def contents(out):
    return {path.name: path.read_bytes() for path in out.iterdir() if path.is_file()}


def test_a_rerun_replaces_its_own_files_and_removes_its_stale_ones(tmp_path):
    write_files(tmp_path, {"scores.csv": b"0"}, command="score")
    write_files(tmp_path, {"a": b"1", "b": b"1", "input": b"1", "sub/c": b"1"}, command="rank")
    write_files(tmp_path, {"a": b"2"}, command="rank", keep=[tmp_path / "input"])
    assert contents(tmp_path) == {"scores.csv": b"0", "a": b"2", "input": b"1"}
    assert not (tmp_path / "sub").exists()


@pytest.mark.parametrize("written_before", [False, True])
def test_a_foreign_or_edited_file_is_never_overwritten(tmp_path, written_before):
    if written_before:
        write_files(tmp_path, {"b": b"1"}, command="rank")
    (tmp_path / "b").write_bytes(b"mine")
    with pytest.raises(InputError, match='already holds "b"'):
        write_files(tmp_path, {"a": b"2", "b": b"2"}, command="rank")
    assert contents(tmp_path) == {"b": b"mine"}


def test_a_full_disk_leaves_the_earlier_result_whole(tmp_path, monkeypatch):
    write_files(tmp_path, {"a": b"1", "b": b"1"}, command="rank")

    def write_until_full(path, data):
        path.write_bytes(data[:1])
        if data == b"too much":
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(folder, "_write", write_until_full)
        with pytest.raises(InputError, match="No space left"):
            write_files(tmp_path, {"a": b"2", "b": b"too much"}, command="rank")
    assert contents(tmp_path) == {"a": b"1", "b": b"1"}


def test_runs_at_once_do_not_mix_their_files(tmp_path):
    def write(run):
        write_files(tmp_path, {f"file{index}": bytes([run]) for index in range(8)}, command="rank")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(8)))
    assert len(set(contents(tmp_path).values())) == 1


def test_a_copied_result_is_still_known_as_ours(tmp_path):
    result = (
        b'{"evenhand_version": "1", "command": "rank", "files": {"a": "%s"}}' % folder.sha256(b"1").encode()
    )
    write_files(tmp_path, {"a": b"1", "result.json": result}, command="rank")
    shutil.rmtree(tmp_path / folder.PRIVATE_FOLDER)
    write_files(tmp_path, {"a": b"2", "result.json": b"{}"}, command="rank")
    assert contents(tmp_path) == {"a": b"2", "result.json": b"{}"}


def test_alone_refuses_company(tmp_path):
    (tmp_path / "names.txt").touch()
    with pytest.raises(InputError, match="empty `out`"):
        write_files(tmp_path, {"a": b"1"}, command="survey", alone=True)
