"""Names and rosters: which rows a frame is about."""

from collections.abc import Hashable

from .errors import limit
from .streams import Stream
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
        for _ in range(stream.number(self, "groups") + 1):
            if rows:
                component = stream.after(rows[-1].component, self, "next_component")
            else:
                component = stream.number(self, "first_component")
            more = limit(stream.number(self, "more") + 1, "entities") - 1
            first = stream.near(self.firsts.get(component, self.last_first), self, "first")
            self.firsts[component] = self.last_first = first
            rows.append(Row(component, first))
            for _ in range(more):
                rows.append(Row(component, stream.after(rows[-1].entity, self, "gap")))
        return rows


class Roster:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.names = Names(stream)
        self.histories: dict[Row, int] = {}

    def admit(self) -> list[Row]:
        """Returns every member, in order."""
        self.histories |= dict.fromkeys(self.names.read(), 0)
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
