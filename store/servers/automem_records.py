"""AutoMem's memories and edges as records and relations, and back."""

import json
from contextlib import suppress

from ..documents.links import LINK_TYPES
from .records import Record, Relation
from .values import Json, flag, fraction, required, seconds, strength, table, text, texts

# Where in a memory's metadata memtui keeps the header keys that AutoMem has no field for.
OWN_KEY = "memtui"
_OWN_TEXTS = ("name", "description", "category")
_OWN_LISTS = ("sources", "aliases", "files")


def metadata_of(memory: object) -> Json:
    """An object in the API's answers, and a string of JSON in a backup."""
    metadata = table(memory).get("metadata")
    if isinstance(metadata, str):
        with suppress(ValueError, RecursionError):
            metadata = json.loads(metadata)
    return table(metadata)


def record_of(memory: object) -> Record | None:
    """From the API, or a backup node's `properties`. None for the server's internal ones."""
    fields, metadata = table(memory), metadata_of(memory)
    if fields.get("type") == "MetaPattern":
        return None
    own = table(metadata.get(OWN_KEY))
    content, original = required(memory, "content"), text(metadata.get("original_content")).strip()
    created = seconds(fields.get("timestamp"))
    return Record(
        required(memory, "id"),
        content,
        name=text(own.get("name")),
        description=text(own.get("description")),
        type=text(fields.get("type")),
        category=text(own.get("category")),
        tags=texts(fields.get("tags")),
        importance=fraction(fields.get("importance")),
        sources=texts(own.get("sources", [metadata.get("source")])),
        aliases=texts(own.get("aliases")),
        files=texts(own.get("files")),
        original="" if original == content else original,
        created=created,
        modified=seconds(fields.get("updated_at")) or created,
        superseded=flag(metadata.get("deprecated")) is True,
    )


def fields_of(record: Record, metadata: Json) -> Json:
    """The body that stores or updates it. An update replaces the metadata, so give what it has."""
    own = {key: value for key in (*_OWN_TEXTS, *_OWN_LISTS) if (value := getattr(record, key))}
    metadata = {key: value for key, value in metadata.items() if key != "original_content"}
    metadata[OWN_KEY] = own
    if record.original:
        metadata["original_content"] = record.original
    fields: Json = {"content": record.content, "tags": record.tags, "metadata": metadata}
    if record.type:
        fields["type"] = record.type
    if record.importance is not None:
        fields["importance"] = record.importance
    return fields


def relation_of(source: str, target: str, edge: object) -> Relation | None:
    """From a snapshot's edge or a backup's relationship. None for one the server drew itself."""
    kind = text(table(edge).get("type"))
    given = table(table(edge).get("properties")).get("strength", table(edge).get("strength"))
    return Relation(source, target, kind, strength(given)) if kind in LINK_TYPES else None


def association_of(relation: Relation) -> Json:
    return {
        "memory1_id": relation.source,
        "memory2_id": relation.target,
        "type": relation.type,
        "strength": relation.strength,
    }
