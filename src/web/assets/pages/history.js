// The pages that only `bobbin server` has: what ran, who used how much, and each queue over time.

import { changed } from "../address.js";
import { axis, columns, plot, shareBar, strip } from "../charts.js";
import { make } from "../dom.js";
import {
  ENDING_COLUMNS,
  badge,
  choices,
  clusterColumn,
  controls,
  facts,
  legend,
  link,
  outsideLink,
  section,
  table,
  titledTable,
} from "../parts.js";
import { amount, inCluster, isBytes, span, when } from "../words.js";

const SPANS = { "6h": "6 hours", "2d": "2 days", "7d": "A week", "30d": "30 days", "365d": "A year" };
const RESULTS = {
  "": "All",
  Succeeded: "Succeeded",
  Failed: "Failed",
  Killed: "Killed",
  Deleted: "Deleted",
  Incomplete: "Incomplete",
};
const TEAMS = { queue: "By queue", user: "By user", namespace: "By namespace", "queue,user": "By queue and user" };

/** @param {number} hours */
const rounded = (hours) =>
  hours.toLocaleString([], Math.abs(hours) < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 1 });

/** @param {string} resource */
const hoursOf = (resource) => `${resource}${isBytes(resource) ? " GiB" : ""}-hours`;

/** @param {Record<string, number>} seconds */
const used = (seconds) =>
  Object.entries(seconds)
    .map(([name, count]) => `${rounded(count / 3600 / (isBytes(name) ? 1024 : 1))} ${hoursOf(name)}`)
    .join(", ");

/** @param {Record<string, number>} waited */
const waits = (waited) =>
  Object.entries(waited)
    .sort((one, other) => other[1] - one[1])
    .map(([reason, seconds]) => `${span(seconds)} as ${reason}`)
    .join(", ");

/** A column that shows one field as it is. @param {string} title @param {string} name @returns {import("../parts.js").Column} */
const field = (title, name = title.toLowerCase()) => ({ title, cell: (row) => row[name] });

/** @param {string} title @param {string} name @returns {import("../parts.js").Column} */
const time = (title, name) => ({ title, cell: (row) => when(row[name]) ?? "unknown" });

/** @type {import("../parts.js").Column[]} */
const COLUMNS = [
  { title: "Application", cell: (row) => link(`#history/${row.id}`, `${row.namespace}/${row.name}`) },
  field("Queue"),
  field("User"),
  { title: "Result", cell: (row) => badge(row.phase) },
  field("Reason"),
  time("Created", "createdAt"),
  { title: "Ended", cell: (row) => when(row.finishedAt ?? row.deletedAt) },
  { title: "Waited", cell: (row) => waits(row.waited) },
  { title: "Used", cell: (row) => used(row.resourceSeconds) },
];

/** @type {import("../parts.js").Page} */
export function history({ rows, next }, query) {
  const newest = query.has("before") && link(changed({}), "Newest");
  return [
    make("h1", {}, "History"),
    controls("result", ...choices("result", RESULTS, query.get("result") ?? "")),
    controls(
      "pager",
      rows.length ? "Those that ended last come first." : "None found.",
      newest,
      next && link(changed({ before: next }), "Older"),
    ),
    table("History", [...clusterColumn(rows), ...COLUMNS], rows, { key: (row) => row.id }),
  ];
}

/** @type {import("../parts.js").Page} */
export function record(own) {
  const ofWaits = [
    time("Since", "since"),
    { title: "For", cell: (row) => span(row.seconds) },
    field("Reason"),
    { ...field("Message"), kind: "lines" },
  ];
  return [
    make("h1", {}, `${own.namespace}/${own.name} `, badge(own.phase)),
    own.incomplete && make("p", { role: "alert" }, "This record is incomplete: some of what it did was not seen."),
    facts({
      Id: own.id,
      Cluster: own.cluster,
      Queue: own.queue,
      User: own.user,
      Reason: [own.reason, own.message].filter(Boolean).join(". "),
      Created: when(own.createdAt),
      Started: when(own.startedAt),
      Finished: when(own.finishedAt),
      Deleted: when(own.deletedAt),
      "Last seen": when(own.lastSeenAt),
      Waited: waits(own.waited),
      Used: used(own.resourceSeconds),
      "Lost to preemption": used(own.preemptedResourceSeconds),
      "Tracking URL": outsideLink(own.trackingUrl),
      "Endings not seen": own.endingsMissed || null,
    }),
    titledTable("Waits", ofWaits, own.waits ?? []),
    titledTable("Moves", [time("At", "at"), field("From"), field("To")], own.moves ?? []),
    titledTable(
      "Attempts",
      [field("Attempt", "number"), field("Node"), time("Placed", "placedAt"), ...ENDING_COLUMNS],
      own.attempts ?? [],
    ),
    titledTable(
      "Containers that ended badly",
      [field("Container"), field("Node"), time("Ended by", "endedBy"), ...ENDING_COLUMNS],
      (own.failedContainers ?? []).toSorted((one, other) =>
        one.container.localeCompare(other.container, [], { numeric: true }),
      ),
    ),
  ];
}

/** Usage has all its rows at hand, so they are sorted here. @param {any[]} rows @param {string} sort */
function sorted(rows, sort) {
  const [name, direction] = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1];
  const compare = (one, other) =>
    typeof one[name] === "string"
      ? one[name].localeCompare(other[name])
      : (one.hours[name] ?? 0) - (other.hours[name] ?? 0);
  return rows.toSorted((one, other) => direction * compare(one, other));
}

/** @type {import("../parts.js").Page} */
export function usage({ from, to, by, rows, gaps }, query) {
  const start = new Date(from);
  const month = (offset) => new Date(Date.UTC(start.getUTCFullYear(), start.getUTCMonth() + offset)).toISOString();
  const other = (offset, text) => link(changed({ from: month(offset), to: month(offset + 1) }), text);
  const csv = make(
    "a",
    {
      href: `/data/usage?${new URLSearchParams({ ...Object.fromEntries(query), format: "csv" })}`,
      download: "usage.csv",
    },
    "CSV",
  );
  const resourcesIn = (part) => [...new Set(rows.flatMap((row) => Object.keys(row[part])))].sort();
  const whole = rows.reduce((sum, row) => sum + (row.hours.cpu ?? 0), 0) || 1;
  const headings = [
    ...by.map((name) => ({ ...field(name[0].toUpperCase() + name.slice(1)), sort: name })),
    { title: "Share of the cpu", cell: (row) => shareBar((row.hours.cpu ?? 0) / whole, "of the cpu") },
    ...resourcesIn("hours").map((name) => ({
      title: hoursOf(name),
      sort: name,
      kind: "number",
      cell: (row) => rounded(row.hours[name] ?? 0),
    })),
    ...resourcesIn("preemptedHours").map((name) => ({
      title: `${hoursOf(name)} preempted`,
      kind: "number",
      cell: (row) => rounded(row.preemptedHours[name] ?? 0),
    })),
    { title: "Record", cell: (row) => row.incomplete && badge("Incomplete") },
  ];
  return [
    make("h1", {}, "Usage"),
    controls("by", ...choices("by", TEAMS, by.join())),
    controls("period", `From ${from} until ${to}.`, other(-1, "Earlier month"), other(1, "Later month"), csv),
    table("Usage", headings, sorted(rows, query.get("sort") ?? "-cpu"), {
      key: (row) => by.map((name) => row[name]).join(),
    }),
    ...gaps.map((gap) =>
      make(
        "p",
        { role: "alert" },
        `Nothing was being recorded${gap.cluster ? ` of ${gap.cluster}` : ""} from ${when(gap.from)} until ${when(gap.to)}.`,
      ),
    ),
  ];
}

/** An average is no round number, and a scale should end on one. @param {number} size @param {number} unit */
function roundedUp(size, unit) {
  const step = unit * 10 ** (Math.floor(Math.log10(size / unit)) - 1);
  return size && Math.ceil(size / step - 1e-9) * step;
}

/** What waits has a plot of its own, since a backlog can be thousands of times the queue. @param {{queue: string, cluster: string, since: number, step: number, levels: any[]}} own @param {string} resource */
function chart({ queue, cluster, since, step, levels }, resource) {
  const most = (name) => Math.max(0, ...levels.map((level) => level?.[name] ?? 0));
  const [top, wanted] = [Math.max(most("used"), most("guaranteed")), most("pending")].map((size) =>
    roundedUp(size, isBytes(resource) ? 2 ** 30 : 1),
  );
  const heights = (name, whole) => levels.map((level) => level && (100 * level[name]) / (whole || 1));
  const seen = () =>
    columns(
      "seen",
      levels.map((level) => level && 100),
    );
  const guarantee = heights("guaranteed", top).map((height, at) => (height == null ? "" : `M${at},${100 - height}h1`));
  const image = (what, ...shapes) => strip("gapped", `${what} of ${queue} over time`, levels.length, seen(), ...shapes);
  const title = inCluster({ cluster }, queue);
  return section(
    title,
    make("h2", {}, title),
    wanted > 0 &&
      plot(
        amount(resource, wanted),
        image(`waiting ${resource}`, columns("wanted", heights("pending", wanted))),
        "low",
      ),
    plot(
      amount(resource, top),
      image(
        resource,
        columns("used", heights("used", top)),
        make("path", { class: "guarantee", d: guarantee.join("") }),
      ),
    ),
    axis({ from: 1000 * since, to: 1000 * (since + step * levels.length) }),
  );
}

/** @type {import("../parts.js").Page} */
export function charts({ resource, resources, total, charts: all }, query) {
  const count =
    total > all.length
      ? `The first ${all.length} of ${total} queues. Search to see others.`
      : !all.length && "None found that you may see.";
  return [
    make("h1", {}, "Charts"),
    controls("span", ...choices("span", SPANS, query.get("span") ?? "6h")),
    controls("resource", ...choices("resource", Object.fromEntries(resources.map((name) => [name, name])), resource)),
    legend(
      { used: "Used", wanted: "Waiting", guarantee: "Guarantee" },
      "A blank is a time that was not recorded. ",
      count,
    ),
    ...all.map((each) => chart(each, resource)),
  ];
}
