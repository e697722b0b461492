"""The hook's OpenAPI description: FastAPI's account of the routes, with msgspec's of their bodies."""

from typing import Any

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from grader.result import Result
from grader.server.api.hook import ExerciseSummary, GradeRequest


class Error(msgspec.Struct):
    """`error` is a stable label, and `detail` a sentence."""

    error: str
    detail: str


def describe(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, routes=app.routes)
    (request, result, listing, error), schemas = msgspec.json.schema_components(
        [GradeRequest, Result, list[ExerciseSummary], Error], ref_template="#/components/schemas/{name}"
    )
    schemas["GradeRequest"]["properties"]["notebook"] = {"type": ["object", "string", "null"]}
    document["components"] = {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    grade = document["paths"]["/api/exercises/{exercise_id}/grade"]["post"]
    grade["requestBody"] = {"required": True, **_json(request)}
    grade["parameters"].append({"name": "Idempotency-Key", "in": "header", "schema": {"type": "string"}})
    for operation, success in ((grade, result), (document["paths"]["/api/exercises"]["get"], listing)):
        operation["security"] = [{"token": []}]
        operation["responses"] = {
            "200": {"description": "Done", **_json(success)},
            "default": {"description": "Refused", **_json(error)},
        }
    document["paths"] = {path: item for path, item in document["paths"].items() if path in _DESCRIBED}
    return document


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


_DESCRIBED = ("/healthz", "/api/exercises", "/api/exercises/{exercise_id}/grade")
