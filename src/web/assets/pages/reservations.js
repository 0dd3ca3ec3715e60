// Each queue's bookings over time, and each reservation's part in them.

import { changed } from "../address.js";
import { DAY, HOUR, axis, columns, nowLine, plot, strip } from "../charts.js";
import { make } from "../dom.js";
import { badge, controls, link, note, pager, section, table } from "../parts.js";
import { amounts, inCluster, when } from "../words.js";

const ZOOMS = { "6 hours": 6 * HOUR, "A day": DAY, "A week": 7 * DAY, "5 weeks": 35 * DAY, "A year": 366 * DAY };
const HIDDEN =
  "The queue's total is hidden: that takes the right to list queues, and the reservations of every namespace.";

/** @param {{from: string, to: string, now: string}} timeline */
const stretchOf = ({ from, to, now }) => ({ from: Date.parse(from), to: Date.parse(to), now: Date.parse(now) });

/** @param {number | null} from With none, it follows the present. @param {number} length */
const view = (from, length) =>
  changed({ from: from && new Date(Math.min(from, 2e14)).toISOString(), span: `${Math.round(length / 1000)}s` });

/** @param {import("../charts.js").Stretch} stretch @param {URLSearchParams} query */
function zoom({ from, to }, query) {
  const [length, start] = [to - from, query.has("from") ? from : null];
  const choice = (href, text, isChosen) => make("a", { href, "aria-current": isChosen ? "true" : null }, text);
  return controls(
    "zoom",
    choice(changed({ from: null, span: null }), "Soonest", !query.has("span")),
    ...Object.entries(ZOOMS).map(([text, each]) =>
      choice(view(start, each), text, query.has("span") && each === length),
    ),
    link(view(from - length / 2, length), "Earlier"),
    link(view(from + length / 2, length), "Later"),
    `From ${when(from)} until ${when(to)}.`,
  );
}

/** @param {string} kind @param {number[]} percents @param {import("../charts.js").Stretch} stretch */
const booked = (kind, percents, stretch) =>
  strip(
    kind,
    `At most ${Math.max(0, ...percents)}% booked`,
    percents.length,
    columns("used", percents),
    nowLine(stretch, percents.length),
  );

/** @param {any} timeline @param {string} queue @param {string} caption @param {string} [kind] */
function plans(timeline, queue, caption, kind) {
  const own = timeline?.plans.filter((plan) => inCluster(plan, plan.queue) === queue) ?? [];
  return own.map(({ partition, whole, percents }) =>
    section(
      `${caption} ${partition}`,
      note(`${caption} in partition ${partition}, out of ${amounts(whole)}`),
      plot("100%", booked("", percents, stretchOf(timeline)), kind),
      axis(stretchOf(timeline)),
    ),
  );
}

/** A link that zooms in on its next window. @param {{start: string | null, end: string | null}} reservation */
function start({ start, end }) {
  const length = Math.max(HOUR, Date.parse(end) - Date.parse(start));
  return start && link(view(Date.parse(start) - length, 3 * length), when(start));
}

/** @type {import("../parts.js").Page} */
export function reservations(found, query) {
  const stretch = stretchOf(found.timeline);
  const part = ({ percents }) =>
    percents && (percents.some(Boolean) ? booked("trend wide", percents, stretch) : "Outside this view");
  const headings = [
    {
      title: "Reservation",
      sort: "name",
      cell: (own) => make("div", {}, `${own.namespace}/${own.name}`, make("small", {}, own.message)),
    },
    { title: "User", sort: "user", cell: (own) => own.user },
    { title: "Phase", sort: "phase", cell: (own) => own.phase && badge(own.phase) },
    { title: "Its part", cell: part },
    { title: "Start", sort: "start", cell: start },
    { title: "End", sort: "end", cell: (own) => when(own.end) },
    { title: "Peak", cell: (own) => own.peak && amounts(own.peak) },
    { title: "Every", cell: (own) => own.repeatEvery },
  ];
  const rows = found.rows.map(({ reservation, ...more }) => ({ ...reservation, ...more }));
  const ofQueue = ([queue, own]) =>
    section(
      queue,
      make("h2", {}, queue),
      own[0].isPlanHidden && note(HIDDEN),
      ...plans(found.timeline, queue, "Booked"),
      ...plans(found.overview, queue, "All that is booked ahead", "low"),
      table(queue, headings, own, { key: (row) => `${row.namespace}/${row.name}` }),
    );
  const queues = Map.groupBy(rows, (row) => inCluster(row, row.queue));
  return [
    make("h1", {}, "Reservations"),
    pager(found),
    rows.length > 0 && zoom(stretch, query),
    ...[...queues].map(ofQueue),
  ];
}
