"""What an import works out for itself, and the text format therefore leaves out."""

from .frames import Frame
from .schema import ALL, SERVER, Node
from .world import Guard, Key, World

NOBODY = Guard(SERVER)


class Inference:
    def __init__(self) -> None:
        self.world = World()
        self.gone_keys: dict[Key, int] = {}
        self.departed: dict[int, tuple[Guard, int | None]] = {}

    def advance(self, before: World, frame: Frame) -> None:
        self.world = after = frame.world
        departed = before.entities.keys() - after.entities.keys()
        keys = {key: to for key, to in before.gone_keys.items() if key.home not in departed}
        for id in departed:
            info = before.entities[id]
            guard = narrowed(before, id)
            self.departed[id] = guard, info.owner
            stays = info.key and (info.key.home is None or info.key.home in after.entities)
            if info.key and stays and id not in frame.crossed:
                keys[info.key] = info.audience if info.key.home == info.parent else guard.audience
        for id in after.entities.keys() - before.entities.keys():
            if key := after.entities[id].key:
                keys.pop(key, None)
        self.gone_keys = keys

    def guard(self, kind: Node, subject: int) -> Guard:
        if subject in self.world.entities:
            guard, owner = narrowed(self.world, subject), self.world.entities[subject].owner
        else:
            guard, owner = self.departed.get(subject, (NOBODY, None))
        if kind.audience == ALL and not kind.restricted():
            return guard
        # The event's own audiences refer to the subject's owner, and there is room for only one.
        agrees = guard.audience == ALL or guard.owner == owner
        return Guard(guard.audience if agrees else SERVER, owner)


def narrowed(world: World, id: int) -> Guard:
    guard = Guard()
    for info in reversed(world.lineage(id)):
        if info.audience != ALL:
            agrees = guard.audience == ALL or guard.owner == info.owner
            guard = Guard(max(guard.audience, info.audience), info.owner) if agrees else NOBODY
    return guard
