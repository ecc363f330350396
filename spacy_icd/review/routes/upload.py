"""Files that are sent from the page, read as the command line would read them."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Form, UploadFile
from pydantic import BaseModel

from ...data.formats import READERS, Input
from ...data.records import Record
from ...training.auditing import audit_records
from ..session import Session
from .parameters import Key, Reviewer

_PLAIN = {".txt", ".text", ".md", ""}
_NOTES = 5


class Upload(BaseModel):
    files: list[UploadFile]
    # Whether the files' labels become reviews.
    labels: bool = False
    # Whether a plain text file is one text, rather than one a line.
    whole: bool = False
    # The rest are the command line's options for reading.
    format: str = ""
    encoding: str = ""
    text_column: str = ""
    event_labels: str = ""
    label_config: UploadFile | None = None
    empty_is_negative: bool = False


def routes(session: Session) -> APIRouter:
    router = APIRouter(prefix="/api")

    def add(records: Sequence[Record], labelled: Sequence[Record], reviewer: str) -> dict[str, int]:
        added = session.workspace.texts.add(records)
        return {"added": added, "reviewed": session.teach(labelled, "file", reviewer)}

    @router.get("/formats")
    def formats() -> list[str]:
        return sorted(READERS)

    @router.post("/upload")
    def upload(
        form: Annotated[Upload, Form(media_type="multipart/form-data")],
        reviewer: Reviewer = "",
        key: Key = None,
    ) -> dict[str, Any]:
        """Add the texts of files in any format that we read, and on request their labels."""
        with TemporaryDirectory() as scratch:

            def plain(message: object) -> str:
                """The scratch folder would mean nothing to the user."""
                return str(message).replace(str(Path(scratch, "x"))[:-1], "")

            try:
                files = list(_inputs(form, Path(scratch)))
                records = [record for file in files for record in file]
                labelled = [r for r in records if form.labels and (r.is_labelled or r.rejected)]
                notes = list(audit_records(labelled, needs_triggers=True))[-_NOTES:]
                report = plain("\n".join([*(file.report() for file in files), *notes]))
                return session.write(
                    key, lambda: add(records, labelled, reviewer) | {"report": report}
                )
            except ValueError as error:
                raise ValueError(plain(error)) from None

    return router


def _inputs(form: Upload, scratch: Path) -> Iterator[Input]:
    """Brat's files, and several plain ones, are documents in a folder. Others stand alone."""
    suffixes = {Path(file.filename or "").suffix.lower() for file in form.files}
    is_folder = ".ann" in suffixes or (suffixes <= _PLAIN and (form.whole or len(form.files) > 1))
    folder = scratch / "the files" if is_folder else scratch
    paths = [_keep(file, folder) for file in form.files]
    config = form.label_config
    config_path = _keep(config, scratch) if config and config.filename else None
    for path in [folder] if is_folder else paths:
        yield Input(
            path,
            form.format or None,
            is_strict=True,
            texts_only=not form.labels,
            encoding=form.encoding.strip() or None,
            text_column=form.text_column.strip() or None,
            event_labels=[name.strip() for name in form.event_labels.split(",") if name.strip()],
            label_config=config_path,
            empty_is_negative=form.empty_is_negative,
        )


def _keep(file: UploadFile, folder: Path) -> Path:
    name = Path((file.filename or "").replace("\\", "/")).name.lstrip(".") or "upload"
    folder.mkdir(exist_ok=True)
    if (folder / name).exists():
        raise ValueError(f"two files are named {name}. Send them one after the other.")
    with (folder / name).open("wb") as copy:
        shutil.copyfileobj(file.file, copy)
    return folder / name
