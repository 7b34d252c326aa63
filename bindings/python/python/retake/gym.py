"""Records the episodes of a Gymnasium environment. It needs `pip install retake[gym]`."""

import contextlib
import math
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, SupportsFloat, TypeAlias, TypeVar

import gymnasium
import numpy as np
from gymnasium import spaces

from ._arguments import StrPath
from ._recording import Recording, record
from ._schema import Precision

__all__ = ["RecordEpisodes", "Scene"]

ObsType = TypeVar("ObsType")
ActType = TypeVar("ActType")

Scene: TypeAlias = Callable[[Any], Mapping[str, Mapping[str, Any]]]
"""Gives, for an observation, the fields of each thing to draw, by its name."""


class RecordEpisodes(
    gymnasium.Wrapper[ObsType, ActType, ObsType, ActType], gymnasium.utils.RecordConstructorArgs
):
    """Writes each episode to a replay of its own, as `episode-00000.retake` and so on.

    Tick 0 is the reset, and each step is one tick. The entity `agent` has the component
    `Observation`, with the field `value`. From tick 1 it also has `Step`, with `number`, `action`,
    `reward`, `total_reward`, `terminated` and `truncated`.

    Attributes:
        paths: The replays that it has begun.
    """

    def __init__(
        self,
        env: gymnasium.Env[ObsType, ActType],
        folder: StrPath,
        *,
        episode_trigger: Callable[[int], bool] | None = None,
        scene: Scene | None = None,
        name_prefix: str = "episode",
        tick_rate: float | None = None,
        precision: Precision = None,
    ) -> None:
        """Wrap an environment.

        Args:
            env: The environment.
            folder: Where the replays go. Their numbers go on from those that are there.
            episode_trigger: Says by its number, from 0, whether to record an episode.
            scene: Says what the viewer is to draw, with fields such as `position` and `size`.
            name_prefix: What the files' names start with.
            tick_rate: Steps a second. The default is the environment's `render_fps`, or 30.
            precision: As for `retake.record`, such as `{"Observation.value": 0.001}`.
        """
        gymnasium.utils.RecordConstructorArgs.__init__(
            self,
            folder=folder,
            episode_trigger=episode_trigger,
            scene=scene,
            name_prefix=name_prefix,
            tick_rate=tick_rate,
            precision=precision,
            _disable_deepcopy=True,
        )
        gymnasium.Wrapper.__init__(self, env)
        self.paths: list[Path] = []
        self._folder, self._prefix = Path(folder), name_prefix
        self._trigger, self._scene, self._precision = episode_trigger, scene, precision
        self._tick_rate = tick_rate or env.metadata.get("render_fps") or 30
        self._fields = _field(env.observation_space), _field(env.action_space)
        pattern = re.compile(rf"{re.escape(name_prefix)}-(\d+)\.retake")
        taken = [
            found for path in self._folder.glob("*") if (found := pattern.fullmatch(path.name))
        ]
        self._first_number = max((int(found[1]) + 1 for found in taken), default=0)
        self._episodes = 0
        self._has_ended = False
        self._episode: _Episode | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ObsType, dict[str, Any]]:
        """Reset the environment, and begin a replay."""
        self._finish()
        observation, info = self.env.reset(seed=seed, options=options)
        self._begin(observation, seed)
        return observation, info

    def step(self, action: ActType) -> tuple[ObsType, SupportsFloat, bool, bool, dict[str, Any]]:
        """Step the environment, and record that as a tick."""
        # Copied first, since an environment may clip it in place.
        taken = _value(self.action_space, action) if self._episode else None
        observation, reward, terminated, truncated, info = self.env.step(action)
        if self._episode:
            self._episode.step(taken, float(reward), bool(terminated), bool(truncated))
            self._observe(self._episode, observation)
        if terminated or truncated:
            self._has_ended = True
            self._finish()
        elif self._has_ended:
            # The environment has reset itself, as under `Autoreset`.
            self._begin(observation, None)
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        """Finish the replay that is open, and close the environment."""
        try:
            self._finish()
        finally:
            super().close()

    def _begin(self, observation: ObsType, seed: int | None) -> None:
        number = self._episodes
        self._episodes += 1
        self._has_ended = False
        if self._trigger and not self._trigger(number):
            return
        name = self.spec.id if self.spec else type(self.unwrapped).__name__
        meta = {
            "title": f"{name}, episode {number}",
            "environment": name,
            "episode": number,
            "seed": seed if seed is None or seed < 2**64 else str(seed),
        }
        with self._free_path(number) as path:
            recording = record(
                path, tick_rate=self._tick_rate, meta=meta, precision=self._precision
            )
        self._episode = _Episode(recording, *self._fields)
        self.paths.append(path)
        self._observe(self._episode, observation)

    @contextlib.contextmanager
    def _free_path(self, number: int) -> Iterator[Path]:
        """Holds a name, since other environments and processes may write to the same folder."""
        self._folder.mkdir(parents=True, exist_ok=True)
        while True:
            path = self._folder / f"{self._prefix}-{self._first_number + number:05}.retake"
            lock = path.with_name(f".{path.name}.lock")
            try:
                lock.touch(exist_ok=False)
            except FileExistsError:
                self._first_number += 1
                continue
            try:
                if not path.exists():
                    yield path
                    return
            finally:
                lock.unlink()
            self._first_number += 1

    def _observe(self, episode: "_Episode", observation: ObsType) -> None:
        things = self._scene(observation) if self._scene else {}
        episode.end_tick(_value(self.observation_space, observation), things)

    def _finish(self) -> None:
        episode, self._episode = self._episode, None
        if episode:
            episode.finish()


class _Episode:
    def __init__(
        self, recording: Recording, observation: dict[str, Any], action: dict[str, Any]
    ) -> None:
        held = {"type": "f64", "blend": "step"}
        recording.define("Observation", value=observation)
        recording.define(
            "Step",
            number=int,
            action=action | {"blend": "step"},
            reward=held,
            total_reward=held,
            terminated=bool,
            truncated=bool,
        )
        self._recording = recording
        self._agent = recording.spawn("agent")
        self._things: dict[str, int] = {}
        self._steps = 0
        self._total_reward = 0.0
        # As of the last tick that ended.
        self._totals = 0, 0.0

    def step(self, action: Any, reward: float, terminated: bool, truncated: bool) -> None:
        self._steps += 1
        self._total_reward += reward
        self._recording.set(
            self._agent,
            "Step",
            number=self._steps,
            action=action,
            reward=reward,
            total_reward=self._total_reward,
            terminated=terminated,
            truncated=truncated,
        )
        if terminated or truncated:
            ending = "Terminated" if terminated else "Truncated"
            self._recording.emit(ending, subject=self._agent, total_reward=self._total_reward)

    def end_tick(self, observation: Any, things: Mapping[str, Mapping[str, Any]]) -> None:
        self._recording.set(self._agent, "Observation", value=observation)
        for name in self._things.keys() - things.keys():
            self._recording.despawn(self._things.pop(name))
        for name, fields in things.items():
            if name not in self._things:
                self._things[name] = self._recording.spawn(name)
            # A scene cannot declare its types, and a 0 may be 0.5 in the next step.
            floats = {
                key: float(it)
                for key, it in fields.items()
                if type(it) is int and key not in ("team", "color", "label")
            }
            self._recording.set(self._things[name], name, {**fields, **floats})
        self._recording.end_tick()
        self._totals = self._steps, self._total_reward

    def finish(self) -> None:
        steps, total = self._totals
        try:
            self._recording.set_meta("steps", steps)
            self._recording.set_meta("total_reward", total if math.isfinite(total) else None)
        finally:
            # A tick is open only if an exception tore it.
            self._recording.close(keep_open_tick=False)


def _parts(space: spaces.Space[Any]) -> Mapping[Any, spaces.Space[Any]] | None:
    if isinstance(space, spaces.Tuple):
        return dict(enumerate(space.spaces))
    return space.spaces if isinstance(space, spaces.Dict) else None


def _is_image(space: spaces.Space[Any]) -> bool:
    return space.dtype == np.uint8 and len(space.shape or ()) > 1


def _field(space: spaces.Space[Any]) -> dict[str, Any]:
    if (parts := _parts(space)) is not None:
        return {"type": "struct", "fields": {str(key): _field(part) for key, part in parts.items()}}
    if isinstance(space, spaces.Text):
        return {"type": "string"}
    if isinstance(space, spaces.Sequence) and not space.stack:
        return {"type": "list", "of": _field(space.feature_space)}
    if space.shape is None or space.dtype is None:
        raise TypeError(f"a {type(space).__name__} space cannot be recorded")
    if _is_image(space):
        return {"type": "bytes"}
    single = "f32" if space.dtype.itemsize <= 4 else "f64"
    field: dict[str, Any] = {
        "type": {"f": single, "b": "bool", "u": "u64"}.get(space.dtype.kind, "i64")
    }
    for length in reversed(space.shape):
        field = {"type": "list", "of": field, "length": length}
    return field


def _value(space: spaces.Space[Any], value: Any) -> Any:
    if (parts := _parts(space)) is not None:
        return {str(key): _value(part, value[key]) for key, part in parts.items()}
    if isinstance(space, spaces.Text):
        return value
    if isinstance(space, spaces.Sequence):
        return [_value(space.feature_space, item) for item in value]
    array = np.asarray(value, space.dtype).reshape(space.shape or ())
    return array.tobytes() if _is_image(space) else array.tolist()
