"""The bytes of tables and documents, limited, hashed and decoded, and the files of a folder."""

import codecs
import gzip
import hashlib
import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from evenhand.core.errors import InputError

MIB = 2**20
MAX_TABLE_BYTES = 4096 * MIB
MAX_UNZIPPED_BYTES = 1024 * MIB
MAX_ZIP_MEMBERS = 100_000
HIDDEN_PREFIXES = (".", "~$", "__MACOSX")
_WIDE_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]

_inputs: ContextVar[dict[str, str] | None] = ContextVar("inputs", default=None)


@contextmanager
def recording_inputs() -> Iterator[dict[str, str]]:
    """Collect the path and SHA-256 of everything read inside the block."""
    outer, inputs = _inputs.get(), dict[str, str]()
    token = _inputs.set(inputs)
    try:
        yield inputs
    finally:
        _inputs.reset(token)
        if outer is not None:
            outer.update(inputs)


def record_input(name: str, sha256: str) -> None:
    if (inputs := _inputs.get()) is not None:
        inputs[name] = sha256


def read_bytes(path: Path, *, limit: int = MAX_TABLE_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise too_large(str(path), limit)
        with path.open("rb") as file:
            # A pipe or a device has no size to check beforehand.
            stream_limit = min(limit, MAX_UNZIPPED_BYTES)
            data = file.read() if path.is_file() else file.read(stream_limit + 1)
        if not path.is_file() and len(data) > stream_limit:
            raise too_large(str(path), stream_limit)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    record_input(path.as_posix(), hashlib.sha256(data).hexdigest())
    return data


def read_text(path: Path, *, limit: int = MAX_TABLE_BYTES) -> str:
    return to_utf8(read_bytes(path, limit=limit), str(path)).decode()


def to_utf8(data: bytes, source: str, remarks: set[str] | None = None) -> bytes:
    """Recode text as UTF-8, with no BOM and `\\n` line ends. A code page that was assumed goes into `remarks`."""
    head = data[:400].rstrip(b"\0")
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or 10 * head.count(0) > len(head):
        from charset_normalizer import from_bytes

        # Only here is the detector asked: it takes short UTF-8 and Western files for other code pages.
        match = from_bytes(data, cp_isolation=_WIDE_ENCODINGS, threshold=math.inf).best()
        if match is None:
            raise InputError(f"{source} is cut short or is not text. Save it again as UTF-8.")
        data = str(match).encode()
    elif not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError:
            data = data.decode(errors="evenhand.windows_1252").encode()
            if remarks is not None:
                remarks.add(
                    "read what is not UTF-8 as Windows-1252. If any letters look wrong, save as UTF-8."
                )
    while data.startswith(codecs.BOM_UTF8):
        data = data[3:]
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.replace(b"\0", b"")


def is_wide_text(head: bytes) -> bool:
    """Whether a file starts as UTF-16 or UTF-32 text does: with their mark, or with many zeros among letters."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return True
    top = head[:400]
    texts = ("".join(top.decode(name, errors="replace").rstrip("\0").split()) for name in _WIDE_ENCODINGS[2:])
    return 10 * top.count(0) > len(top) and any(
        text and text.isprintable() and "\ufffd" not in text for text in texts
    )


def gunzip(data: bytes, source: str) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            inflated = file.read(MAX_UNZIPPED_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{source} is a damaged gzip file. Copy or compress it again.") from None
    if len(inflated) > MAX_UNZIPPED_BYTES:
        raise _expands_too_far(source)
    return inflated


def open_zip(data: bytes, source: str) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError(f"{source} is damaged or cut short. Copy or save it again.") from None
    members = archive.infolist()
    if len(members) > MAX_ZIP_MEMBERS:
        raise InputError(f"{source} holds more than the limit of {MAX_ZIP_MEMBERS:,} files. Unpack it first.")
    if sum(member.file_size for member in members) > MAX_UNZIPPED_BYTES:
        raise _expands_too_far(source)
    return archive


def visible_entries(folder: Path) -> list[Path]:
    """What a folder holds, less what is hidden and what macOS and Office leave behind."""
    return [
        path
        for path in sorted(folder.iterdir())
        if not path.name.startswith(HIDDEN_PREFIXES) and path.name not in ("Thumbs.db", "desktop.ini")
    ]


def visible_files(folder: Path) -> list[Path]:
    found = []
    for path in visible_entries(folder):
        if not path.is_dir():
            found.append(path)
        elif not folder.resolve().is_relative_to(path.resolve()):  # a link back up would never end
            found += visible_files(path)
    return found


def too_large(source: str, limit: int) -> InputError:
    return InputError(f"{source} is larger than the limit of {limit // MIB:,} MiB for such a file.")


def _expands_too_far(source: str) -> InputError:
    return InputError(
        f"{source} expands past the limit of {MAX_UNZIPPED_BYTES // MIB:,} MiB. "
        "Unpack it first, or save it as Parquet."
    )


def _as_windows_1252(error: Any) -> tuple[str, int]:
    """Recodes only the bytes that are not UTF-8, since a UTF-8 file may have had Latin-1 lines pasted in."""
    return error.object[error.start : error.end].decode("cp1252", errors="replace"), error.end


codecs.register_error("evenhand.windows_1252", _as_windows_1252)
