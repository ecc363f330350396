"""Predictions over HTTP, with or without a workspace."""

from typing import Annotated, Any

from fastapi import APIRouter, Body

from ...data.records import Record, parse_records
from .label_studio import Predictor

Texts = Annotated[list[str | dict[str, Any]], Body(embed=True)]


def predict_route(predictor: Predictor) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.post("/predict")
    async def predict(texts: Texts) -> dict[str, Any]:
        """A record for each text, as `spacy icd predict` writes them."""
        version = predictor.model_version
        return {"records": await predictor.predict(records_of(texts)), "model_version": version}

    return router


def records_of(texts: list[Any]) -> list[Record]:
    return parse_records([{"text": text} if isinstance(text, str) else text for text in texts])
