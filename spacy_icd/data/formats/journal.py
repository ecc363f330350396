"""The results of a long run, kept beside its output so that a killed run can go on."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from ...storage.atomic import beside
from ..records import Record


class Journal:
    """A first line that names the job, then one for each result."""

    def __init__(self, file: IO[bytes], job: int) -> None:
        self.file, self.count = file, 0
        header = f"{job}\n".encode()
        file.seek(0)
        end = len(header) if file.readline() == header else 0
        for line in file if end else ():
            # A kill may have cut the last line, and a power cut zeroed some.
            if not line.endswith(b"\n") or b"\0" in line:
                break
            end, self.count = end + len(line), self.count + 1
        file.truncate(end)
        file.write(b"" if end else header)

    @staticmethod
    def path_for(output: Path) -> Path:
        return beside(output.resolve(), "partial")

    def extend(self, records: Iterable[Record]) -> None:
        for record in records:
            line = json.dumps(record, ensure_ascii=False) + "\n"
            self.file.write(line.encode(errors="backslashreplace"))
            self.file.flush()

    def __iter__(self) -> Iterator[Record]:
        self.file.seek(0)
        self.file.readline()
        return (Record(json.loads(line)) for line in self.file)
