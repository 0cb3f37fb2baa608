import gzip
import hashlib
import io
import itertools
import os
import threading
import zipfile

import pytest

from evenhand import InputError
from evenhand.files import disk as files
from evenhand.files.tabular import peek, read_grid


def test_reading_records_the_hash(tmp_path):
    (tmp_path / "a").write_bytes(b"abc")
    with files.recording_inputs() as outer, files.recording_inputs() as inner:
        files.read_bytes(tmp_path / "a")
    assert outer == inner == {(tmp_path / "a").as_posix(): hashlib.sha256(b"abc").hexdigest()}


def test_latin_1_lines_in_a_utf_8_file_are_recoded_alone():
    assert files.to_utf8("é\n".encode() + "é\r\n".encode("latin-1"), "f").decode() == "é\né\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be", "cp1252"]
)
def test_every_encoding_gives_the_text_that_was_saved(encoding, end):
    names = [
        "Müller",
        "Åsa",
        "äöüß",
        "“µ-Net” – €5",
        *(["北京大学", "Łódź 🙂"] if encoding != "cp1252" else []),
    ]
    for name, rows in itertools.product(names, (1, 300)):
        text, remarks = f"{name},case,dice\n" + "unet,007,0.91\n" * rows, set()
        assert files.to_utf8(text.replace("\n", end).encode(encoding), "f", remarks).decode() == text
        assert bool(remarks) == (encoding == "cp1252")


def test_a_wide_file_that_is_cut_short_says_how_to_save_it():
    with pytest.raises(InputError, match="Save it again as UTF-8"):
        files.to_utf8("team,dice\n".encode("utf-16")[:-1], "f")


def test_another_code_page_is_not_misread_in_silence(tmp_path):
    (tmp_path / "a.csv").write_text("team,dice\n北京大学,0.9\n", "gbk")
    (note,) = read_grid(tmp_path / "a.csv").notes
    assert "as Windows-1252" in note and "save as UTF-8" in note


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("shift", range(4))
def test_the_top_of_a_long_table_is_read_wherever_it_is_cut(tmp_path, encoding, shift):
    (tmp_path / "a.csv").write_text(f"team,dice\n{'a' * shift},1\n" + "北京大学,0.9\n" * 20_000, encoding)
    assert set(peek(tmp_path / "a.csv")[0].frame["team"][1:]) == {"北京大学"}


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
