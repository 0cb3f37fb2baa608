"""The files that a path stands for: itself, or all that lie in a folder or a zip."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from evenhand.core.errors import InputError
from evenhand.files.disk import (
    HIDDEN_PREFIXES,
    MAX_UNZIPPED_BYTES,
    MAX_ZIP_MEMBERS,
    MIB,
    open_zip,
    read_bytes,
    visible_files,
)

MAX_ZIP_DEPTH = 2  # a zip of the teams' zips


@dataclass(frozen=True, eq=False)
class Member:
    """A file on disk or inside a zip."""

    source: str  # for messages
    place: Path  # absolute, with each zip standing as a folder of its name
    read: Callable[[], bytes]
    named: bool = False  # by the user, rather than found in a folder or a zip


@dataclass
class _Allowance:
    """What one zip, with the zips inside it, may still expand to."""

    source: str
    size: int
    count: int

    def spend(self, entries: list[zipfile.ZipInfo]) -> None:
        self.size -= sum(entry.file_size for entry in entries)
        self.count -= len(entries)
        if min(self.size, self.count) < 0:
            raise InputError(
                f"{self.source} expands past the limit of {MAX_UNZIPPED_BYTES // MIB:,} MiB or "
                f"{MAX_ZIP_MEMBERS:,} files. Unpack it first."
            )


def members(path: Path) -> list[Member]:
    found: list[Member] = []
    for file in visible_files(path) if path.is_dir() else [path]:
        place = Path(os.path.abspath(file))  # noqa: PTH100 (resolving would lose the name of a link)
        member = Member(str(file), place, partial(read_bytes, file), named=file == path)
        found += _unzipped(member, _Allowance(member.source, MAX_UNZIPPED_BYTES, MAX_ZIP_MEMBERS), 0)
    return found


def _unzipped(member: Member, allowance: _Allowance, depth: int) -> Iterator[Member]:
    if member.place.suffix.lower() != ".zip":
        yield member
        return
    if depth == MAX_ZIP_DEPTH:
        raise InputError(
            f"{member.source} lies past the limit of {MAX_ZIP_DEPTH} zips deep. Unpack it first."
        )
    archive = open_zip(member.read(), member.source)
    allowance.spend(archive.infolist())
    folder = member.place.with_suffix("")
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        name = _entry_name(entry)
        parts = [part for part in name.split("/") if part not in ("", ".", "..")]
        if not parts or name.endswith("/") or any(part.startswith(HIDDEN_PREFIXES) for part in parts):
            continue
        source = f"{member.source}/{'/'.join(parts)}"
        # Zipping a folder puts its name inside as well.
        place = folder.joinpath(*(parts[1:] if parts[0] == folder.name and parts[1:] else parts))
        inner = Member(source, place, partial(_read_entry, archive, entry, source))
        yield from _unzipped(inner, allowance, depth + 1)


def _entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & 0x800:  # macOS writes UTF-8 without saying so
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = entry.filename
    return name.replace("\\", "/")


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, source: str) -> bytes:
    if entry.flag_bits & 1:
        raise InputError(f"{source} is protected by a password. Unpack the zip first.")
    try:
        with archive.open(entry) as file:
            # Asking for no more than the stated size keeps a false header from inflating without end.
            return file.read(entry.file_size + 1)
    except NotImplementedError:
        raise InputError(f"{source} is compressed in an unusual way. Unpack the zip first.") from None
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError):
        raise InputError(f"{source} is damaged. Copy or make the zip again.") from None
