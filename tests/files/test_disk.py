import gzip
import hashlib
import io
import os
import threading
import zipfile

import pytest

from evenhand import InputError
from evenhand.files import disk as files


def test_reading_records_the_hash(tmp_path):
    (tmp_path / "a").write_bytes(b"abc")
    with files.recording_inputs() as outer, files.recording_inputs() as inner:
        files.read_bytes(tmp_path / "a")
    assert outer == inner == {(tmp_path / "a").as_posix(): hashlib.sha256(b"abc").hexdigest()}


def test_latin_1_lines_in_a_utf_8_file_are_recoded_alone():
    assert files.to_utf8("é\n".encode() + "é\r\n".encode("latin-1"), "f").decode() == "é\né\n"


def test_archives_that_expand_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_UNZIPPED_BYTES", 1000)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", bytes(2000))
    for unpack, data in ((files.open_zip, packed.getvalue()), (files.gunzip, gzip.compress(bytes(2000)))):
        with pytest.raises(InputError, match="expands past the limit"):
            unpack(data, "file")


def test_a_link_to_a_parent_folder_is_not_followed(tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team" / "a.csv").touch()
    (tmp_path / "team" / "up").symlink_to(tmp_path)
    assert files.visible_files(tmp_path) == [tmp_path / "team" / "a.csv"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_long_pipe_is_refused_with_the_limit_that_applies_to_it(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNZIPPED_BYTES", files.MIB)
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[bytes(files.MIB + 1)], daemon=True).start()
    with pytest.raises(InputError, match="limit of 1 MiB"):
        files.read_bytes(pipe)
