"""The parameters that several addresses take."""

from typing import Annotated

from fastapi import Header, Path, Query
from pydantic import AfterValidator, Field

# SQLite's integers have 64 bits.
Count = Annotated[int, Field(ge=0, lt=2**62)]
Number = Annotated[int, Query(ge=0, lt=2**62)]
Id = Annotated[int, Path(ge=0, lt=2**62)]
Tab = Annotated[str, Query(max_length=64)]
Reviewer = Annotated[str, Query(max_length=100), AfterValidator(str.strip)]
Key = Annotated[str | None, Header(alias="Idempotency-Key", max_length=200)]
