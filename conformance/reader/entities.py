"""Entities: those that arrive, are relinked and depart, and the gone keys."""

from .errors import limit, require
from .spelling import read_text
from .streams import Stream
from .validity import entity_id, utf8
from .world import Info, Key, World


class Entities:
    """Adds to `crossed` those that enter or leave the view."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.last_template = self.last_key = b""

    def read(self, world: World, crossed: set[int], checkpoint: bool) -> set[int]:
        """Returns those that depart."""
        stream, entities = self.stream, world.entities
        departed: set[int] = set()
        if not stream.flag("any"):
            return departed
        arrivals, relinks, departures, keys = (
            limit(stream.number("counts", i), "entities") for i in range(4)
        )
        if checkpoint:
            require(not relinks and not departures, "a checkpoint has a relink or a departure")
            require(stream.codec == 1 or not arrivals, "an arrival is in no part of its checkpoint")
        self.arrivals(world, crossed, arrivals, 0)
        id = 0
        for _ in range(relinks):
            id = stream.after(id, "relink")
            require(id in entities, "an entity that is relinked is absent")
            entities[id] = self.info()
        id = 0
        for _ in range(departures):
            id = stream.after(id, "departure")
            require(entities.pop(id, None), "an entity that departs is absent")
            departed.add(id)
            if stream.flag("left"):
                crossed.add(id)
        for _ in range(keys):
            key = self.key(None)
            if stream.flag("gone"):
                world.gone_keys[key] = stream.audience()
            else:
                world.gone_keys.pop(key, None)
        world.check_parents()
        return departed

    def arrivals(self, world: World, crossed: set[int], count: int, id: int) -> list[int]:
        """Returns their ids, which come after `id`."""
        stream, alike = self.stream, False
        ids: list[int] = []
        for _ in range(count):
            alike = stream.codec == 2 and bool(ids) and stream.flag("alike", alike)
            id = entity_id(id + 1 if alike else stream.after(id, "arrival"))
            require(id not in world.entities, "an entity arrives twice")
            if not alike:
                info, entered = self.info(), stream.flag("entered")
            world.entities[id] = info
            if entered:
                crossed.add(id)
            ids.append(id)
        return ids

    def info(self) -> Info:
        stream = self.stream
        self.last_template = read_text(stream, self.last_template)
        parent, owner = stream.maybe("parent"), stream.maybe("owner")
        key = self.key(parent) if stream.flag("keyed") else None
        return Info(utf8(self.last_template), parent, owner, key, stream.audience())

    def key(self, parent: int | None) -> Key:
        stream = self.stream
        self.last_key = read_text(stream, self.last_key)
        return Key(parent if stream.flag("at_home") else stream.maybe("home"), utf8(self.last_key))
