"""Names and rosters: which rows a frame is about."""

from collections.abc import Hashable

from .errors import limit, require
from .streams import Stream
from .validity import entity_id
from .world import Row


class Names:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.firsts: dict[int, int] = {}
        self.last_first = 0

    def read(self) -> list[Row]:
        stream = self.stream
        if stream.flag(self, "none"):
            return []
        rows: list[Row] = []
        entities: list[int] = []
        again = False
        for _ in range(stream.number(self, "groups") + 1):
            if rows:
                component = stream.after(rows[-1].component, self, "next_component")
                again = stream.codec == 2 and stream.flag(self, "again", again)
            else:
                component = stream.number(self, "first_component")
            if not again:
                entities = self.group(self.firsts.get(component, self.last_first))
            self.firsts[component] = self.last_first = entities[0]
            rows += [Row(component, entity) for entity in entities]
        return rows

    def group(self, base: int) -> list[int]:
        stream = self.stream
        count = limit(stream.number(self, "more") + 1, "entities")
        entities = [stream.near(base, self, "first")]
        while len(entities) < count:
            distance = stream.number(self, "gap") + 1
            repeats = stream.number(self, "repeats") if stream.codec == 2 and count >= 16 else 0
            require(len(entities) + repeats < count, "a group has too many entities")
            for _ in range(repeats + 1):
                entities.append(entities[-1] + distance)
        entity_id(entities[0])
        entity_id(entities[-1])
        return entities


class Roster:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.names = Names(stream)
        self.histories: dict[Row, int] = {}

    def admit(self) -> list[Row]:
        """Returns the newcomers."""
        newcomers = self.names.read()
        require(self.histories.keys().isdisjoint(newcomers), "a newcomer is on its roster already")
        self.histories |= dict.fromkeys(newcomers, 0)
        return newcomers

    def members(self) -> list[Row]:
        return sorted(self.histories)

    def attend(self, row: Row, *flags: Hashable) -> bool:
        history = self.histories[row]
        number = (history & 15) + (16 if history > 15 else 0)
        present = history == 0 or self.stream.flag(self, flags, number)
        self.histories[row] = (history << 1 | present) & 65535
        return present

    def take_off(self, entities: set[int], rows: set[Row]) -> None:
        self.histories = {
            row: history
            for row, history in self.histories.items()
            if row.entity not in entities and row not in rows
        }

    def take_off_absent(self) -> None:
        self.histories = {row: history for row, history in self.histories.items() if history}
