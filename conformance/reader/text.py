"""The text format: a replay as the lines that `retake export` writes."""

import base64

from .events import Event
from .frames import Frame
from .inference import Inference
from .records import Json
from .replay import Replay
from .schema import ALL, AUDIENCES, WITHHELD, Node, Schema, Value
from .world import Info, Key, World

Object = dict[str, Json]


def lines(replay: Replay) -> list[Object]:
    header: Object = {"retake": 1, **replay.schema.json}
    if replay.meta:
        header["meta"] = replay.meta
    found, before, inference = [header], World(), Inference()
    for frame in replay.frames:
        found.append(frame_line(replay.schema, before, frame, inference))
        before = frame.world
    written = {key: each for line in found for key, each in line.get("meta", {}).items()}
    final = replay.summary.meta.items()
    if trailing := {key: each for key, each in final if (key, each) not in written.items()}:
        found[-1]["meta"] = found[-1].get("meta", {}) | trailing
    return found


def frame_line(schema: Schema, before: World, frame: Frame, inference: Inference) -> Object:
    after, (tick, time) = frame.world, frame.stamp
    arrived = parents_first(after, after.entities.keys() - before.entities.keys())
    departed = sorted(before.entities.keys() - after.entities.keys())
    inference.advance(before, frame)
    expected = inference.gone_keys
    parts = {
        "gap": frame.gap,
        "meta": frame.meta,
        "spawn": [entity(id, after.entities[id]) for id in arrived if id not in frame.crossed],
        "enter": [entity(id, after.entities[id]) for id in arrived if id in frame.crossed],
        "set": changes(schema, before, after),
        "remove": removals(schema, before, after),
        "teleport": frame.teleported,
        "stale": frame.stale,
        "events": [event(each, inference) for each in frame.events],
        "despawn": [id for id in departed if id not in frame.crossed],
        "leave": [id for id in departed if id in frame.crossed],
        "restored_keys": gone_keys({key: ALL for key in expected if key not in after.gone_keys}),
        "gone_keys": gone_keys(dict(after.gone_keys.items() - expected.items())),
    }
    line: Object = {"tick": tick}
    if time != schema.time_of(tick):
        line["time"] = time / 1e6
    return line | {name: part for name, part in parts.items() if part}


def parents_first(world: World, ids: set[int]) -> list[int]:
    def depth(id: int) -> int:
        parent = world.entities[id].parent
        return depth(parent) + 1 if parent in ids else 0

    return sorted(ids, key=lambda id: (depth(id), id))


def without_nulls(**parts: Json) -> Object:
    return {name: part for name, part in parts.items() if part is not None}


def unless_all(audience: int) -> str | None:
    return None if audience == ALL else AUDIENCES[audience]


def entity(id: int, info: Info) -> Object:
    entry = without_nulls(id=id, template=info.template, parent=info.parent, owner=info.owner)
    if info.key:
        entry["key"] = info.key.name
        if info.key.home != info.parent:
            entry["key_parent"] = info.key.home
    return entry | without_nulls(audience=unless_all(info.audience))


def gone_keys(keys: dict[Key, int]) -> list[Object]:
    return [
        without_nulls(key=key.name, key_parent=key.home, audience=unless_all(keys[key]))
        for key in sorted(keys, key=lambda key: (key.home or 0, key.name))
    ]


def links(info: Info) -> Object:
    return {"parent": info.parent, "owner": info.owner, "audience": AUDIENCES[info.audience]}


def changes(schema: Schema, before: World, after: World) -> list[Object]:
    entries: dict[int, Object] = {}
    for id, info in after.entities.items():
        if relinked := links(info).items() - links(before.entities.get(id, info)).items():
            entries[id] = dict(sorted(relinked))
    for row in sorted(row for row, new in after.rows.items() if before.rows.get(row) != new):
        node = schema.components[row.component]
        components = entries.setdefault(row.entity, {}).setdefault("components", {})
        components[node.name] = fields(node, after.rows[row], before.rows.get(row))
    return [{"id": id} | entries[id] for id in sorted(entries)]


def removals(schema: Schema, before: World, after: World) -> list[Object]:
    names: dict[int, list[str]] = {}
    for row in sorted(before.rows.keys() - after.rows.keys()):
        if row.entity in after.entities:
            names.setdefault(row.entity, []).append(schema.components[row.component].name)
    return [{"id": id, "components": names[id]} for id in sorted(names)]


def event(event: Event, inference: Inference) -> Object:
    entry = without_nulls(name=event.kind.name, subject=event.subject, late=event.late or None)
    if event.subject is not None and event.guard != inference.guard(event.kind, event.subject):
        audience, owner = event.guard
        entry |= without_nulls(subject_audience=AUDIENCES[audience], subject_owner=owner)
    return entry | {"fields": fields(event.kind, event.value, None)}


def withheld(node: Node, row: Value) -> int:
    """The widest audience whose fields are absent, or one past the narrowest."""
    return int(node.restricted() and row[-1][0]) or len(AUDIENCES)


def fields(node: Node, row: Value, old: Value) -> Object:
    """The top-level fields of a component or event that differ from `old`, if there is one."""
    hidden = withheld(node, row)
    was_hidden = hidden if old is None else withheld(node, old)
    found = {}
    for i, part in enumerate(node.parts):
        revealed = hidden != was_hidden and (part.restricted() or part.audience >= was_hidden)
        changed = old is None or old[i] != row[i] or revealed
        if changed and part.audience < hidden and part.name != WITHHELD:
            found[part.name] = value(part, row[i], hidden)
    return found | ({WITHHELD: AUDIENCES[hidden]} if hidden < len(AUDIENCES) else {})


def value(node: Node, held: Value, hidden: int) -> Json:
    if node.numbers:
        numbers = [node.numbers.json(word) for word in held]
        return numbers if len(numbers) > 1 else numbers[0]
    match node.kind:
        case "bool":
            return held
        case "entity":
            return held or None
        case "string":
            return held.decode()
        case "bytes":
            return base64.b64encode(held).decode()
        case "optional":
            return None if held is None else value(node.inner, held, hidden)
        case "enum":
            variant = node.parts[held[0]]
            return {variant.name: value(variant, held[1], hidden)} if held[1] else variant.name
        case "list":
            return [value(node.inner, item, hidden) for item in held]
        case "map":
            key, item = node.inner.parts
            return [[value(key, k, hidden), value(item, v, hidden)] for k, v in held]
    parts = zip(node.parts, held, strict=True)
    return {part.name: value(part, each, hidden) for part, each in parts if part.audience < hidden}
