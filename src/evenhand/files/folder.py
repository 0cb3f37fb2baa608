"""Writing into an output folder: whole files only, and never over someone else's."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.words import name_key, quoted
from evenhand.files.disk import visible_files

PRIVATE_FOLDER = ".evenhand"  # the lock, the list of written files, and caches
_LOCK_SECONDS = 120

Ledger = dict[str, dict[str, Any]]  # file -> the command that wrote it, and the hashes that it may have


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@contextmanager
def writing_to(out: Path) -> Iterator[None]:
    """Turn a full disk or a read-only folder into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {out}: {error.strerror or error}.\n"
            f"Earlier results there are whole. Free some space or choose another {option('out')}, and run again."
        ) from None


def check_writable(out: Path) -> None:
    """Fail before the long work rather than after it."""
    existing = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not existing.is_dir():
        raise InputError(f"{existing} is a file. Give {option('out')} a folder.")
    with writing_to(out), tempfile.TemporaryFile(dir=existing):
        pass
    _refuse_foreign(out, dict.fromkeys(("report.html", "result.json"), ""), _ledger(out))


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(6).hex()}.partial")
    try:
        _write(partial, data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_files(
    out: Path, files: Mapping[str, bytes], *, command: str, keep: Collection[Path] = (), alone: bool = False
) -> list[str]:
    """Write `files` by relative path, and remove what an earlier run of `command` left, except `keep`.

    Everything is staged first, so a full disk changes nothing. With `alone`, the folder may hold nothing else.
    A file of the same name that another command wrote is kept as COMMAND_NAME; those names are returned.
    """
    for name in files:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise ValueError(f"{name!r} lies outside the output folder")
    private = out / PRIVATE_FOLDER
    with writing_to(out):
        private.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(private / "lock", timeout=_LOCK_SECONDS):
                return _swap_in(out, files, command, {path.resolve() for path in keep}, alone)
        except Timeout:
            raise InputError(
                f"Another evenhand is writing to {out}. Wait for it, or choose another {option('out')}."
            ) from None


def _swap_in(out: Path, files: Mapping[str, bytes], command: str, keep: set[Path], alone: bool) -> list[str]:
    ledger, hashes = _ledger(out), {name: sha256(data) for name, data in files.items()}
    _refuse_foreign(out, hashes, ledger)
    stale = [
        name
        for name, entry in ledger.items()
        if entry["command"] == command
        and name not in files
        and (out / name).resolve().is_relative_to(out.resolve())
        and (out / name).resolve() not in keep
        and file_sha256(out / name) in (None, *entry["sha256"])
    ]
    if alone and (others := {p.relative_to(out).as_posix() for p in visible_files(out)} - {*files, *stale}):
        raise InputError(
            f"{out} also holds {quoted(sorted(others))}, which may name what this result hides. "
            f"Choose an empty {option('out')}."
        )
    displaced = {
        name: Path(name).with_name(f"{name_key(ledger[name]['command'])}_{Path(name).name}").as_posix()
        for name, digest in hashes.items()
        if ledger.get(name, {}).get("command", command) != command
        and file_sha256(out / name) not in (None, digest)
    }
    _refuse_foreign(out, dict.fromkeys(displaced.values(), ""), ledger)
    if alone and displaced:
        raise InputError(
            f"{out} holds another result, which may name what this one hides. Choose an empty {option('out')}."
        )
    stage = out / PRIVATE_FOLDER / "stage"
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir()
    try:
        for index, (name, data) in enumerate(files.items()):
            _write(stage / str(index), data)
            (out / name).parent.mkdir(parents=True, exist_ok=True)
        for name, kept in displaced.items():
            earlier = ledger.get(kept, {}).get("sha256", [])
            # No command's next run removes it.
            ledger[kept] = {"command": "", "sha256": sorted({*earlier, *ledger[name]["sha256"]})}
            write_atomically(out / PRIVATE_FOLDER / "written.json", json.dumps(ledger).encode())
            write_atomically(out / kept, (out / name).read_bytes())
        # A kill may leave old and new files side by side, so the list allows both hashes.
        for name, digest in hashes.items():
            earlier = [file_sha256(out / name)] if (out / name).exists() else []
            ledger[name] = {"command": command, "sha256": sorted({digest, *earlier})}
        write_atomically(out / PRIVATE_FOLDER / "written.json", json.dumps(ledger).encode())
        for index, name in enumerate(files):
            (stage / str(index)).replace(out / name)
        for name in stale:
            del ledger[name]
            (out / name).unlink(missing_ok=True)
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):  # not empty
                    (out / parent).rmdir()
        if stale:
            write_atomically(out / PRIVATE_FOLDER / "written.json", json.dumps(ledger).encode())
    finally:
        shutil.rmtree(stage, ignore_errors=True)
    return list(displaced.values())


def _refuse_foreign(out: Path, hashes: Mapping[str, str], ledger: Ledger) -> None:
    foreign = [
        name
        for name, digest in hashes.items()
        if (out / name).exists()
        and file_sha256(out / name) not in (digest, *ledger.get(name, {}).get("sha256", ()))
    ]
    if foreign:
        raise InputError(
            f"{out} already holds {quoted(foreign)}, which evenhand did not write or which changed since.\n"
            f"Move or delete that, or choose another {option('out')}."
        )


def _ledger(out: Path) -> Ledger:
    """What evenhand wrote here. In a folder that was copied without that list, `result.json` tells."""
    unreadable = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError)
    ledger: Ledger = {}
    with suppress(*unreadable):
        written = json.loads((out / PRIVATE_FOLDER / "written.json").read_bytes())
        ledger = {
            name: {"command": entry["command"], "sha256": list(entry["sha256"])}
            for name, entry in written.items()
        }
    if file_sha256(out / "result.json") not in ledger.get("result.json", {}).get("sha256", ()):
        with suppress(*unreadable):
            data = (out / "result.json").read_bytes()
            result = json.loads(data)
            if result["evenhand_version"]:
                for name, digest in {**result["files"], "result.json": sha256(data)}.items():
                    ledger.setdefault(name, {"command": result["command"], "sha256": []})["sha256"].append(
                        digest
                    )
    return ledger


def file_sha256(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
