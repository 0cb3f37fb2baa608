"""The files that the user dropped in, under their own names, and what each is for."""

import re
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from evenhand.core.errors import InputError
from evenhand.core.words import shortened
from evenhand.files.archives import members
from evenhand.files.disk import visible_files

STUDY_FILE, OUT_FOLDER = "study.yaml", "evenhand-out"
# All but the last are fields of a study.
KINDS = ("scores", "cases", "truth", "tuning", "protocol", "card", "documents")
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*]' if sys.platform == "win32" else r"[\x00-\x1f]")


@dataclass(eq=False)
class DroppedFiles:
    """A name is a path from `folder`, in which a zip stands as a folder: "teams.zip/a/dice.csv"."""

    folder: Path
    by_kind: dict[str, list[str]] = field(default_factory=lambda: {kind: [] for kind in KINDS})

    def paths(self, kind: str) -> list[Path]:
        return [self.folder / name for name in self.by_kind[kind]]

    def check_complete(self) -> None:
        if not (self.by_kind["scores"] or self.by_kind["card"]):
            raise InputError("Drop in the scores, or a card to audit.")
        if len(self.by_kind["truth"]) > 1:
            raise InputError("Give the true labels as one table.")
        if len(self.by_kind["tuning"]) > 1:
            raise InputError("Give the tuning set as one table, folder or zip.")
        if len(self.by_kind["protocol"]) > 1:
            raise InputError("There are several protocols. Remove all but one.")

    def arguments(self, kind: str) -> list[str]:
        """The names for a study or a command, which take a leading tilde for home and a dash for a flag."""
        return [f"./{name}" if name.startswith(("~", "-")) else name for name in sorted(self.by_kind[kind])]

    def inside(self, name: str) -> list[str]:
        """The files of a folder or a zip."""
        try:
            found = members(self.folder / name)
        except InputError:  # the reading explains it
            return []
        return [self.name_of(member.source) for member in found if not member.named]

    def name_of(self, source: str) -> str:
        return Path(source).relative_to(self.folder).as_posix()

    def shown(self, message: str) -> str:
        """Name files as the user knows them."""
        return re.sub(re.escape(str(self.folder)) + r"[/\\]?", "", message)

    def add(self, files: Iterable[tuple[str, str, bytes]]) -> list[str]:
        """Keep each kind, name and content. Return the names of the earlier files that these replace."""
        added: set[Path] = set()
        replaced = []
        for kind, name, data in files:
            parts = [_UNSAFE.sub("_", part) for part in re.split(r"[/\\]", name) if part.strip(". ")]
            if not parts or any(part.startswith(".") for part in parts):
                continue
            if parts[0].lower() in (STUDY_FILE, OUT_FOLDER):
                raise InputError(f'The name "{parts[0]}" is kept for what this page writes. Rename yours.')
            path, name = self.folder.joinpath(*parts), shortened("/".join(parts))
            try:
                if path.exists() and path.read_bytes() != data:
                    if path in added or parts[0] not in self.by_kind[kind]:
                        raise InputError(
                            f'Two different files are named "{name}". Name each after its team, or drop in the '
                            "folder that holds the teams' folders."
                        )
                    replaced.append(name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)  # an earlier run holds a link to it
                path.write_bytes(data)
            except OSError as error:
                raise InputError(f'"{name}" could not be kept: {error.strerror}.') from None
            added.add(path)
            if parts[0] not in self.by_kind[kind]:
                self.by_kind[kind].append(parts[0])
        return replaced

    def remove(self, kind: str, name: str) -> None:
        top = name.partition("/")[0]
        if top not in self.by_kind.get(kind, ()):
            return  # another tab has removed it
        if name == top:
            self.by_kind[kind].remove(top)
            if not any(top in names for names in self.by_kind.values()):
                _delete(self.folder / top)
        elif name in self.inside(top):
            path = self._unpacked(name)
            path.unlink()
            top = path.relative_to(self.folder).parts[0]
            if not visible_files(self.folder / top):
                self.remove(kind, top)

    def move(self, name: str, source: str, target: str) -> None:
        top = name.partition("/")[0]
        for member in members(self.folder / top) if top in self.by_kind[source] else ():
            if self.name_of(member.source) == name:
                self.add([(target, PurePosixPath(name).name, member.read())])
                self.remove(source, name)

    def latecomers(self) -> dict[str, str]:
        """The scores that lie beside the folder or zip of the other teams, each with its place among them."""
        try:
            places = {
                top: [member.place.relative_to(self.folder).parts for member in members(self.folder / top)]
                for top in self.by_kind["scores"]
            }
        except InputError:  # the reading explains it
            return {}
        most = max(places.values(), key=len, default=[])
        found: dict[str, str] = {}
        for top, own in places.items():
            if own and (levels := min(map(len, most)) - min(map(len, own))) > 0:
                above = {parts[:levels] for parts in most}
                if len(above) == 1 and len(most) > 1:
                    found[top] = "/".join(*above)
        return found

    def gather(self, name: str) -> None:
        """Put a latecomer among the other teams."""
        if not (home := self.latecomers().get(name)):
            return
        if (archive := f"{home.partition('/')[0]}.zip") in self.by_kind["scores"]:
            self._unpacked(self.inside(archive)[0])
        files = {self.name_of(str(member.place)): member.read() for member in members(self.folder / name)}
        self.add(("scores", f"{home}/{place}", data) for place, data in files.items())
        self.remove("scores", name)

    def _unpacked(self, name: str) -> Path:
        """Turn the zip that holds this file, if any, into a folder, and return where the file is then."""
        path = self.folder / name
        archive = next(above for above in (path, *path.parents) if above.exists())
        if archive == path:
            return path
        folder = archive.with_suffix("")
        if folder.exists():
            raise InputError(
                f'"{archive.name}" cannot be unpacked, as "{folder.name}" is there. Remove that first.'
            )
        files = {self.name_of(member.source): member for member in members(archive)}
        kinds = [kind for kind, names in self.by_kind.items() if name.partition("/")[0] in names]
        self.add(
            (kind, self.name_of(str(member.place)), member.read())
            for kind in kinds
            for member in files.values()
        )
        archive.unlink()
        for kind in kinds if archive.parent == self.folder else ():
            self.by_kind[kind].remove(archive.name)
        return files[name].place


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
