// Small games, as the lines of the text format.

import { createHash } from "node:crypto";

const hundredths = (number) => Math.round(number * 100) / 100;
const position = (type) => ({ type, precision: 0.01, role: "position" });

export const BLUE = "#2060ff";
export const RED = "#ff3030";

/**
 * Thirty seconds of two fighters who circle a wall, at 30 ticks a second from tick 100.
 * Nothing is recorded from 20 s to 23 s.
 */
export function* duel() {
  yield {
    retake: 1,
    tick_rate: 30,
    meta: {
      title: "Duel",
      players: [
        { owner: 1, name: "North", team: 0 },
        { owner: 2, name: "South", team: 1 },
      ],
      view: {
        teams: [BLUE, RED],
        styles: { fighter: { radius: 0.8, label: true }, wall: { color: "#566074" } },
      },
    },
    components: {
      Body: {
        fields: {
          position: position("vec2"),
          heading: { type: "f32", precision: 1, blend: "angle", role: "rotation" },
        },
      },
      Fighter: {
        fields: {
          health: { type: "i64", default: 100, role: "bar" },
          shielded: { type: "bool", role: "halo" },
          stance: { type: "enum", variants: ["idle", "run"] },
          target: { type: "entity" },
          bag: { type: "list", of: { type: "string" } },
          seed: { type: "u64" },
        },
      },
      Wall: { fields: { size: { type: "vec2", role: "size" } } },
      Beam: { fields: { to: { type: "entity", role: "line_to" } } },
    },
    events: {
      Hit: { fields: { by: { type: "entity" }, damage: { type: "i64" } } },
      Taunt: { fields: { text: { type: "string" } } },
    },
  };
  const wall = (id, at, size) => ({ id, components: { Body: { position: at }, Wall: { size } } });
  for (let frame = 0; frame <= 900; frame++) {
    if (frame > 600 && frame < 690) continue;
    const line = { tick: 100 + frame, set: [], events: [], gap: frame === 690 };
    for (const id of [1, 2]) {
      const angle = frame / 40 + id * Math.PI;
      const Body = {
        position: [8 * Math.cos(angle), 5 * Math.sin(angle)].map(hundredths),
        heading: Math.round((angle * 180) / Math.PI + 90) % 360,
      };
      const Fighter = {
        health: id === 2 ? 100 - 10 * Math.floor(frame / 100) : 100,
        shielded: id === 1 && frame % 300 > 200,
        stance: frame % 60 < 30 ? "idle" : "run",
        target: 3 - id,
        bag: ["rope", "lamp"].slice(0, 1 + (Math.floor(frame / 150) % 2)),
      };
      line.set.push({ id, components: { Body, Fighter } });
    }
    if (frame === 0) {
      line.spawn = [
        { id: 1, template: "fighter", owner: 1 },
        { id: 2, template: "fighter", owner: 2 },
        { id: 3, template: "level" },
        ...["middle", "west", "east"].map((key, index) => ({
          id: 4 + index,
          template: "wall",
          parent: 3,
          key,
        })),
      ];
      line.set.push(wall(4, [0, 0], [4, 1]), wall(5, [-12, 0], [1, 16]), wall(6, [12, 0], [1, 16]));
    }
    if (frame === 240) {
      line.spawn = [{ id: 7, template: "beam", parent: 1 }];
      line.set.push({ id: 7, components: { Beam: { to: 2 } } });
    }
    if (frame === 270) line.despawn = [7];
    if (frame > 0 && frame % 100 === 0)
      line.events.push({ name: "Hit", subject: 2, fields: { by: 1, damage: 10 } });
    if (frame === 450) line.events.push({ name: "Taunt", fields: { text: "too slow" } });
    yield line;
  }
}

/** Entities that each go round a circle of their own, for this many seconds. */
export function* swarm({ entities, seconds, rate }) {
  yield {
    retake: 1,
    tick_rate: rate,
    components: {
      Body: { fields: { position: position("vec2"), team: { type: "u64", role: "team" } } },
    },
    events: { Lap: { fields: { number: { type: "u64" } } } },
  };
  const ids = Array.from({ length: entities }, (_, index) => index + 1);
  for (let tick = 0; tick <= seconds * rate; tick++) {
    const set = ids.map((id) => {
      const [reach, angle] = [5 + Math.sqrt(id), id * 2.4 + tick / rate / (2 + (id % 5))];
      const Body = { position: [reach * Math.cos(angle), reach * Math.sin(angle)].map(hundredths) };
      return { id, components: { Body: tick === 0 ? { ...Body, team: id % 2 } : Body } };
    });
    const spawn = tick === 0 ? ids.map((id) => ({ id, template: "drone" })) : [];
    const events = tick % rate === 0 ? [{ name: "Lap", fields: { number: tick / rate } }] : [];
    yield { tick, spawn, set, events };
  }
}

/** A game with no positions. */
export function cards({ title = "Cards", template = "deck", note = "shuffled" } = {}) {
  const text = { type: "string" };
  const set = (fields) => ({ id: 1, components: { Deck: fields } });
  return [
    {
      retake: 1,
      tick_rate: 1,
      meta: { title, players: [{ owner: 1, name: title }] },
      components: {
        Deck: { fields: { left: { type: "i64" }, seed: { type: "u64" }, note: text } },
      },
      events: { Said: { fields: { text } } },
    },
    { tick: 0, spawn: [{ id: 1, template, owner: 1 }], set: [set({ left: 52, note })] },
    // As text, since JavaScript cannot hold the number.
    '{"tick": 1, "set": [{"id": 1, "components": {"Deck": {"seed": 18446744073709551615}}}]}',
    // Two frames at one time, as the turns of a game may be.
    {
      tick: 2,
      time: 5,
      set: [set({ left: 51 })],
      events: [{ name: "Said", fields: { text: note } }],
    },
    { tick: 3, time: 5, set: [set({ left: 50 })] },
    { tick: 4, time: 10, set: [set({ left: 49 })] },
  ];
}

/**
 * Ten seconds in which Bob dies three times, and Alice once. Each player also has an entity with no
 * position, which goals name.
 */
export function respawns() {
  const hero = (id, owner, at) => ({
    spawn: [{ id, template: "hero", owner }],
    set: [{ id, components: { Body: { at, name: owner === 1 ? "Alice" : "Bob" } } }],
  });
  const kill = (tick, victim, killer) => ({
    tick,
    set: [{ id: victim, components: { Body: { health: victim } } }],
    events: [{ name: "Kill", subject: victim, fields: { killer, victim } }],
    despawn: [victim],
  });
  const [alice, bob, entity] = [hero(1, 1, [0, 0]), hero(2, 2, [30, 0]), { type: "entity" }];
  const others = [
    { id: 10, template: "player", owner: 1 },
    { id: 11, template: "player", owner: 2 },
    { id: 12, template: "retake:teams" },
    { id: 13, template: "crate" },
  ];
  const casts = Array(40).fill({ name: "abilities:Activated", subject: 1 });
  return [
    {
      retake: 1,
      tick_rate: 30,
      meta: {
        players: [
          { owner: 1, name: "Alice", team: 0 },
          { owner: 2, name: "Bob", team: 1 },
        ],
        view: { teams: [BLUE, RED], styles: { hero: { radius: 0.5 } } },
      },
      components: {
        Body: {
          fields: {
            at: position("vec2"),
            name: { type: "string", role: "label" },
            health: { type: "i64", default: 100 },
          },
        },
      },
      events: {
        Kill: { fields: { killer: entity, victim: entity } },
        Goal: { fields: { scorer: entity } },
        Whistle: { fields: {} },
        "abilities:Activated": { fields: {} },
      },
    },
    {
      tick: 0,
      spawn: [...alice.spawn, ...bob.spawn, ...others],
      set: [...alice.set, ...bob.set, { id: 13, components: { Body: { at: [0, 20] } } }],
    },
    { tick: 30, events: casts },
    { tick: 50, set: [{ id: 2, components: { Body: { health: 7 } } }] },
    kill(60, 2, 1),
    { tick: 70, despawn: [13] },
    { tick: 90, ...hero(3, 2, [-30, 10]) },
    { tick: 100, events: [{ name: "Goal", fields: { scorer: 11 } }] },
    kill(130, 3, 1),
    { tick: 140, events: [{ name: "Whistle" }] },
    { tick: 160, ...hero(4, 2, [5, -30]) },
    kill(200, 4, 1),
    kill(250, 1, 4),
    { tick: 300 },
  ];
}

/** One red runner whose x is the time, at 10 ticks a second, beside two posts that hold the camera. */
export function* runner({ seconds, title = "Run", gap = [0, 0] }) {
  const styles = {
    runner: { radius: 0.15, color: RED, trail: false },
    post: { radius: 0.1, color: "#566074" },
  };
  yield {
    retake: 1,
    tick_rate: 10,
    meta: { title, view: { styles } },
    components: { Body: { fields: { position: position("vec2"), score: { type: "i64" } } } },
  };
  const place = (id, x, score) => ({ id, components: { Body: { position: [x, 0], score } } });
  const spawn = ["runner", "post", "post"].map((template, index) => ({ id: index + 1, template }));
  yield { tick: 0, spawn, set: [place(1, 0, 1e6), place(2, -1, 0), place(3, seconds + 1, 0)] };
  for (let tick = 1; tick <= seconds * 10; tick++) {
    if (tick <= gap[0] || tick >= gap[1])
      yield { tick, gap: tick === gap[1], set: [place(1, tick / 10, 1e6 + (tick % 4))] };
  }
}

/** A frame a second, each with this many bytes that do not compress, and ten laps. */
export function* marathon({ seconds, bytes }) {
  const fields = { position: position("vec2"), noise: { type: "string" } };
  yield {
    retake: 1,
    tick_rate: 1,
    components: { Body: { fields } },
    events: { Lap: { fields: {} } },
  };
  for (let tick = 0; tick <= seconds; tick++) {
    const noise = createHash("shake128", { outputLength: bytes })
      .update(`${tick}`)
      .digest("base64");
    const set = [{ id: 1, components: { Body: { position: [tick % 100, 0], noise } } }];
    const spawn = tick === 0 ? [{ id: 1, template: "runner" }] : [];
    yield { tick, spawn, set, events: tick % (seconds / 10) === 0 ? [{ name: "Lap" }] : [] };
  }
}
