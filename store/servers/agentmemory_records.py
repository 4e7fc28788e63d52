"""agentmemory's memories and relations as memtui's records and relations, and back."""

import re

from ..documents.document import PROJECT_TAG, project_of
from ..documents.links import LINK_TYPES
from .records import Record, Relation
from .values import Json, flag, required, seconds, strength, table, text, texts

TITLE_LENGTH = 80
TYPES = {
    "architecture": "Decision",
    "pattern": "Pattern",
    "preference": "Preference",
    "workflow": "Habit",
    "bug": "Insight",
    "fact": "Context",
}
_SERVER_TYPES = {own: theirs for theirs, own in TYPES.items()} | {"Style": "preference"}
# `supersedes` points from new to old, and EVOLVED_INTO the other way.
_RELATIONS = {
    "supersedes": "EVOLVED_INTO",
    "extends": "REINFORCES",
    "derives": "DERIVED_FROM",
    "contradicts": "CONTRADICTS",
    "related": "RELATES_TO",
}
_SERVER_RELATIONS = {own: theirs for theirs, own in _RELATIONS.items()}


def record_of(memory: object) -> Record:
    """From the API, an export or a standalone file."""
    fields = table(memory)
    # Clients send a project's name or its folder's whole path.
    project = re.split(r"[/\\]", text(fields.get("project")).strip().rstrip("/\\"))[-1]
    tags = [PROJECT_TAG + project] if project else []
    created = seconds(fields.get("createdAt"))
    return Record(
        required(memory, "id"),
        required(memory, "content"),
        type=TYPES.get(text(fields.get("type")).strip().lower(), "Context"),
        tags=texts([*tags, *texts(fields.get("concepts"))]),
        sources=texts([fields.get("agentId")]),
        files=texts(fields.get("files")),
        created=created,
        modified=seconds(fields.get("updatedAt")) or created,
        superseded=flag(fields.get("isLatest")) is False,
    )


def fields_of(record: Record) -> Json:
    """The fields of a stored memory that the record decides."""
    project = project_of(record.tags)
    fields: Json = {
        "content": record.content,
        "title": record.content[:TITLE_LENGTH],
        "type": _SERVER_TYPES.get(record.type, "fact"),
        "concepts": [tag for tag in record.tags if not project or project_of([tag]) != project],
        "files": record.files,
    }
    optional = {"project": project, "agentId": next(iter(record.sources), "")}
    return fields | {key: value for key, value in optional.items() if value}


def relation_of(relation: object) -> Relation:
    source, target = required(relation, "sourceId"), required(relation, "targetId")
    written = text(table(relation).get("type")).strip().lower()
    kind = _RELATIONS.get(written) or written.upper()
    if written == "supersedes":
        source, target = target, source
    confidence = strength(table(relation).get("confidence"))
    return Relation(source, target, kind if kind in LINK_TYPES else "RELATES_TO", confidence)


def relations_in(memory: object) -> list[Relation]:
    """What a memory says of its own relations, which is all that an export keeps of them."""
    fields, own = table(memory), required(memory, "id")
    older = texts(fields.get("supersedes"))
    related = (it for it in texts(fields.get("relatedIds")) if it not in older)
    return [
        *(Relation(it, own, "EVOLVED_INTO", 1) for it in older),
        *(Relation(own, it, "RELATES_TO") for it in related),
    ]


def relation_fields(relation: Relation) -> Json:
    """The server keeps any type, so the six that it has no word for go under their own names."""
    source, target = relation.source, relation.target
    kind = _SERVER_RELATIONS.get(relation.type) or relation.type.lower()
    if kind == "supersedes":
        source, target = target, source
    return {"sourceId": source, "targetId": target, "type": kind, "confidence": relation.strength}
