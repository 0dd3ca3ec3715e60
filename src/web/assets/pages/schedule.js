// The schedule of each partition: room against time. What runs is stacked from the floor, and what waits hangs from the ceiling.

import { DAY, HOUR, MINUTE, axis, placeIn, plot, plotWidth } from "../charts.js";
import { make } from "../dom.js";
import { applicationLink, choices, controls, legend, note, queueLink, section, table } from "../parts.js";
import { amount, amounts, expectedEnd, expectedStart, inCluster, span, when } from "../words.js";

/** @typedef {{kind: string, name: string, detail: string, sizeAt: (time: number) => number, changes: number[]}} Layer */
/** @typedef {{from: number, to: number, low: number, high: number}} Block */

const LENGTHS = {
  "15m": 15 * MINUTE,
  "1h": HOUR,
  "3h": 3 * HOUR,
  "6h": 6 * HOUR,
  "12h": 12 * HOUR,
  "1d": DAY,
  "3d": 3 * DAY,
  "7d": 7 * DAY,
  "30d": 30 * DAY,
};
const LEGEND = {
  used: "Runs until a limit",
  predicted: "Runs, by a prediction",
  outside: "Runs, with no known end",
  held: "Held, and idle",
  next: "Starts next",
  booked: "Reserved",
};
const HIDDEN =
  "A schedule is hidden: it takes the right to list queues, nodes, and all applications, asks, pods and reservations.";
/** In pixels. */
const [HEIGHT, LINE_HEIGHT, LETTER_WIDTH] = [288, 13, 6.6];

/** @param {{namespace: string, name: string}} party */
const nameOf = ({ namespace, name }) => (namespace ? `${namespace}/${name}` : name);

/** @param {{end: {at: string} | null}} release */
const endOf = ({ end }) => (end ? Date.parse(end.at) : Infinity);

/** The shortest that shows the next few starts with room to spare, or else the known ends. @param {any} schedule */
function usualLength({ now, running, waiting }) {
  const starts = waiting
    .filter((each) => each.expectedStart)
    .slice(0, 5)
    .map((each) => Date.parse(each.expectedStart));
  const ends = running.flatMap((each) => each.releases.map(endOf)).filter(Number.isFinite);
  const ahead = (times) => Math.max(Date.parse(now), ...times) - Date.parse(now);
  const wanted = starts.length ? 1.25 * ahead(starts) : Math.min(DAY, ends.length ? ahead(ends) : HOUR);
  return Object.keys(LENGTHS).find((name) => LENGTHS[name] >= wanted) ?? "30d";
}

/** @param {any} occupant @returns {Layer} */
function runningLayer(occupant) {
  const { end } = occupant.releases.at(-1);
  return {
    kind: end ? (end.isBound ? "used" : "predicted") : "outside",
    name: occupant.name,
    detail: `${nameOf(occupant)} holds ${amounts(occupant.holds)}. Its end: ${expectedEnd(end)}.`,
    sizeAt: (time) => occupant.releases.reduce((sum, each) => sum + (endOf(each) > time ? each.amount : 0), 0),
    changes: occupant.releases.map(endOf),
  };
}

/** @param {any} waiter @param {number} stub How long to draw one whose length is not known. @returns {Layer} */
function startingLayer(waiter, stub) {
  const from = Date.parse(waiter.expectedStart);
  const to = from + (waiter.seconds == null ? stub : 1000 * waiter.seconds);
  return {
    kind: "next",
    name: waiter.seconds == null ? `${waiter.name} …` : waiter.name,
    detail: `${nameOf(waiter)} needs ${amounts(waiter.needs)}, and starts ${expectedStart(waiter)}.`,
    sizeAt: (time) => (time >= from && time < to ? waiter.amount : 0),
    changes: [from, to],
  };
}

/** The rest of one that runs takes room as that comes free. @param {any} waiter @param {number} from @returns {Layer} */
function continuingLayer(waiter, from) {
  return {
    kind: "next",
    name: `more of ${waiter.name} …`,
    detail: `${nameOf(waiter)} runs, and waits for ${amounts(waiter.needs)} more.`,
    sizeAt: (time) => (time >= from ? waiter.amount : 0),
    changes: [from],
  };
}

/** @param {any} slot @returns {Layer} */
function bookedLayer(slot) {
  const [from, to] = [slot.start, slot.end].map(Date.parse);
  return {
    kind: "booked",
    name: slot.name,
    detail: `${amounts(slot.room)} is reserved for ${nameOf(slot)} from ${when(from)} until ${when(to)}.`,
    sizeAt: (time) => (time >= from && time < to ? slot.amount : 0),
    changes: [from, to],
  };
}

/** @param {any} holder @returns {Layer} */
function heldLayer(holder) {
  const until = holder.expectedStart ? Date.parse(holder.expectedStart) : Infinity;
  return {
    kind: "held",
    name: `held for ${holder.name}`,
    detail: `${amounts(holder.held)} is held for ${nameOf(holder)}, as it comes free.`,
    sizeAt: (time) => (time < until ? holder.heldAmount : 0),
    changes: [until],
  };
}

/** Gives each layer its blocks. Those from the ceiling get only what is left. @param {Layer[]} floor @param {Layer[]} ceiling @param {number} capacity @param {import("../charts.js").Stretch} stretch */
function stack(floor, ceiling, capacity, { from, to }) {
  const layers = [...floor, ...ceiling].map((layer) => ({ ...layer, blocks: [] }));
  const changes = layers.flatMap((layer) => layer.changes).filter((time) => time > from && time < to);
  const times = [...new Set([from, ...changes, to])].sort((one, other) => one - other);
  times.slice(0, -1).forEach((time, step) => {
    let [low, high] = [0, capacity];
    layers.forEach(({ sizeAt, blocks }, index) => {
      const isRunning = index < floor.length;
      const size = isRunning ? sizeAt(time) : Math.min(sizeAt(time), high - low);
      if (size <= 0) return;
      const edges = isRunning ? { low, high: (low += size) } : { high, low: (high -= size) };
      const last = blocks.at(-1);
      if (last?.to === time && last.low === edges.low && last.high === edges.high) last.to = times[step + 1];
      else blocks.push({ from: time, to: times[step + 1], ...edges });
    });
  });
  return layers.filter((layer) => layer.blocks.length);
}

/** One outline for each run of blocks that touch. @param {Block[]} blocks In pixels. */
function outline(blocks) {
  const runs = [];
  blocks.forEach((block, index) => {
    const last = blocks[index - 1];
    const touches = last?.to === block.from && last.high < block.low && block.high < last.low;
    touches ? runs.at(-1).push(block) : runs.push([block]);
  });
  const around = (run) => {
    const [above, below] = [
      run.map((each) => `V${each.high}H${each.to}`),
      run.toReversed().map((each) => `V${each.low}H${each.from}`),
    ];
    return `M${run[0].from},${run[0].low}${above.join("")}${below.join("")}Z`;
  };
  return runs.map(around).join("");
}

/** In the block where most of it fits. @param {string} name @param {Block[]} blocks In pixels. */
function label(name, blocks) {
  const letters = (block) =>
    block.low - block.high < LINE_HEIGHT
      ? 0
      : Math.min(name.length, Math.floor((block.to - block.from - 8) / LETTER_WIDTH));
  const best = blocks.reduce((one, other) => (letters(other) > letters(one) ? other : one));
  const text = letters(best) < name.length ? `${name.slice(0, letters(best) - 1)}…` : name;
  return (
    letters(best) >= Math.min(4, name.length) && make("text", { x: best.from + 5, y: (best.low + best.high) / 2 }, text)
  );
}

/** @param {any} schedule @param {number} length */
function picture({ partition, resource, capacity, now, running, waiting, booked }, length) {
  const stretch = { from: Date.parse(now), to: Date.parse(now) + length, now: Date.parse(now) };
  const floor = running.map(runningLayer).sort((one, other) => other.changes.at(-1) - one.changes.at(-1) || 0);
  const starting = waiting.filter((each) => each.expectedStart).map((each) => startingLayer(each, length / 10));
  const firstEnd = Math.min(...floor.flatMap((layer) => layer.changes));
  const ceiling = [
    ...booked.map(bookedLayer),
    ...starting,
    ...waiting.filter((each) => each.held).map(heldLayer),
    ...waiting.filter((each) => each.hasStarted && !each.expectedStart).map((each) => continuingLayer(each, firstEnd)),
  ];
  const layers = stack(floor, ceiling, capacity, stretch);
  const [width, top] = [
    plotWidth(),
    Math.max(
      capacity,
      floor.reduce((sum, layer) => sum + layer.sizeAt(stretch.from), 0),
    ),
  ];
  const [x, y] = [
    (time) => Math.round(width * placeIn(stretch, time)),
    (size) => +(HEIGHT * (1 - size / top)).toFixed(1),
  ];
  const shape = ({ kind, name, detail, blocks }) => {
    const pixels = blocks.map(({ from, to, low, high }) => ({ from: x(from), to: x(to), low: y(low), high: y(high) }));
    return make(
      "g",
      { class: kind, "data-key": `${kind} ${name}` },
      make("title", {}, detail),
      make("path", { d: outline(pixels) }),
      label(name, pixels),
    );
  };
  const hatching = make(
    "pattern",
    { id: "hatching", width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
    make("rect", { class: "held", width: 1.5, height: 7 }),
  );
  const attributes = {
    viewBox: `0 0 ${width} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `${resource} of partition ${partition} from now on. The tables below say the same.`,
  };
  return [
    plot(amount(resource, top), make("svg", attributes, hatching, ...layers.map(shape)), "schedule"),
    axis(stretch),
  ];
}

/** @param {any} schedule */
function tables({ cluster, running, waiting, booked }) {
  const name = {
    title: "Application",
    cell: (row) => (row.queue ? applicationLink({ ...row, cluster }) : nameOf(row)),
  };
  const queue = { title: "Queue", cell: (row) => queueLink(row.queue, cluster) };
  const user = { title: "User", cell: (row) => row.user };
  const ofWaiting = [
    name,
    { title: "Starts", cell: (row) => expectedStart(row) ?? (row.hasStarted ? "in part already" : "not known") },
    { title: "Runs for", cell: (row) => (row.seconds == null ? "not known" : span(row.seconds)) },
    { title: "Needs", cell: (row) => amounts(row.needs) },
    { title: "Held for it", cell: (row) => row.held && amounts(row.held) },
    queue,
    { title: "Position", kind: "number", cell: (row) => row.position },
    user,
    {
      title: "Reason",
      cell: (row) => make("div", {}, row.reason, !row.expectedStart && make("small", {}, row.message)),
    },
  ];
  const ofRunning = [
    name,
    { title: "Expected end", cell: (row) => expectedEnd(row.releases.at(-1).end) },
    { title: "Holds", cell: (row) => amounts(row.holds) },
    { title: "Since", cell: (row) => when(row.since) },
    queue,
    user,
  ];
  const ofBooked = [
    { title: "Reservation", cell: nameOf },
    { title: "From", cell: (row) => when(row.start) },
    { title: "Until", cell: (row) => when(row.end) },
    { title: "Room", cell: (row) => amounts(row.room) },
  ];
  const listed = (title, columns, rows) =>
    rows.length > 0 && section(title, make("h3", {}, title), table(title, columns, rows, { key: nameOf }));
  return [
    listed("Waiting", ofWaiting, waiting),
    listed("Running", ofRunning, running),
    listed("Reserved", ofBooked, booked),
  ];
}

/** @type {import("../parts.js").Page} */
export function schedule({ schedules, isWhole }, query) {
  const asChoices = (names) => Object.fromEntries(names.map((name) => [name, name]));
  const ofPartition = (own) => {
    const title = inCluster(own, `Partition ${own.partition}`);
    const length = Object.hasOwn(LENGTHS, query.get("span")) ? query.get("span") : usualLength(own);
    return section(
      title,
      make("h2", {}, title),
      controls(
        "view",
        "Resource:",
        ...choices("resource", asChoices(own.resources), own.resource),
        make("span", { class: "apart" }, "Ahead:"),
        ...choices("span", asChoices(Object.keys(LENGTHS)), length),
      ),
      ...picture(own, LENGTHS[length]),
      ...tables(own),
    );
  };
  return [
    make("h1", {}, "Schedule"),
    isWhole ? !schedules.length && note("No partition with ready nodes was found.") : note(HIDDEN),
    schedules.length > 0 && legend(LEGEND),
    ...schedules.map(ofPartition),
  ];
}
