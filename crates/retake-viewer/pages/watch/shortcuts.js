// What each key does.

/** @import { Shortcut } from "./keys.js" */

/**
 * @param {object} parts
 * @param {import("./session.js").Session} parts.session
 * @param {import("./scene/stage.js").Stage} parts.stage
 * @param {import("./panels/tree.js").Tree} parts.tree
 * @param {import("./panels/events.js").Events} parts.events
 * @param {import("./saving.js").Saving} parts.saving
 * @returns {Record<string, Shortcut[]>}
 */
export function shortcuts({ session, stage, tree, events, saving }) {
  const { clock } = session;
  const skip = (/** @type {number} */ seconds) => () => clock.seek(clock.time + seconds);
  const tenths = Array.from({ length: 10 }, (_, tenth) => [
    tenth,
    () => clock.seek((clock.duration * tenth) / 10),
  ]);
  return {
    Playing: [
      { does: "Play or pause", keys: { " ": () => clock.toggle(), k: () => clock.toggle() } },
      { does: "Reverse", keys: { r: () => clock.reverse() } },
      {
        does: "Slower, faster",
        keys: { "<": () => clock.shiftSpeed(-1), ">": () => clock.shiftSpeed(1) },
      },
      {
        does: "One frame back, forward",
        keys: { ",": () => clock.step(-1), ".": () => clock.step(1) },
      },
      { does: "5 seconds back, forward", keys: { ArrowLeft: skip(-5), ArrowRight: skip(5) } },
      { does: "10 seconds back, forward", keys: { j: skip(-10), l: skip(10) } },
      {
        does: "Previous, next event",
        keys: { "[": () => events.jumpToNeighbour(-1), "]": () => events.jumpToNeighbour(1) },
      },
      {
        does: "Start, end",
        keys: {
          Home: () => clock.seek(0),
          End: () => (session.isGrowing ? clock.goLive() : clock.seek(clock.duration)),
        },
      },
      { does: "0% to 90% of the way", keys: Object.fromEntries(tenths), shown: ["0–9"] },
    ],
    Camera: [
      { does: "Top or 3D view", keys: { v: () => stage.toggleView() } },
      { does: "Frame the action", keys: { c: () => (stage.director.framing = "auto") } },
      { does: "Follow the selection", keys: { f: () => stage.toggleFollow() } },
      { does: "Trails", keys: { t: () => (session.trails = !session.trails) } },
      { does: "Names and bars", keys: { n: () => (stage.labels = !stage.labels) } },
      { does: "Fly, sink, rise", keys: {}, shown: ["WASD", "Q", "E"] },
      { does: "Orbit, or pan from the top", keys: {}, shown: ["Drag"] },
      { does: "Pan", keys: {}, shown: ["Shift", "Drag"] },
      { does: "Zoom", keys: {}, shown: ["Wheel"] },
    ],
    Inspecting: [
      { does: "Search entities", keys: { "/": () => tree.focusSearch() } },
      {
        does: "Previous, next entity",
        keys: { ArrowUp: () => tree.selectNeighbour(-1), ArrowDown: () => tree.selectNeighbour(1) },
      },
      { does: "Select nothing", keys: { Escape: () => (session.selected = null) } },
      { does: "Plot a number", keys: {}, shown: ["Click it"] },
    ],
    Timeline: [
      {
        does: "Start, end the span here",
        keys: { i: () => saving.markStart(), o: () => saving.markEnd() },
      },
      { does: "Select a span", keys: {}, shown: ["Shift", "Drag"] },
      { does: "Clear the span", keys: { x: () => (session.span = null) } },
      { does: "Zoom", keys: {}, shown: ["Wheel"] },
    ],
  };
}
