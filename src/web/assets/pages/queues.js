// The tree of queues in each partition, with a bar for each resource.

import { bar, columns, strip } from "../charts.js";
import { make } from "../dom.js";
import { badge, legend, note, pager, queueLink, section, table } from "../parts.js";
import { amount, inCluster } from "../words.js";

const LEGEND = { used: "Used", borrowed: "Borrowed", guaranteed: "Guaranteed and idle", maximum: "May borrow" };
const OUTSIDE = { outside: "Used, and not part of its guarantee" };

/** @param {{resource: string, used: number, guaranteed: number, maximum: number, whole: number, isOutsideGuarantee: boolean}} own */
function standing({ resource, used, guaranteed, maximum, whole, isOutsideGuarantee }) {
  const size = (count) => amount(resource, count);
  const rest =
    used > guaranteed ? `${size(used - guaranteed)} borrowed` : `${size(guaranteed - used)} of its guarantee idle`;
  return bar(`${resource}: ${size(used)} used, ${isOutsideGuarantee ? "not part of its guarantee" : rest}`, {
    maximum: maximum / whole,
    guaranteed: guaranteed / whole,
    [isOutsideGuarantee ? "outside" : "borrowed"]: used / whole,
    used: Math.min(used, guaranteed) / whole,
  });
}

/** A time that was not seen has no background. @param {{resource: string, trend: {top: number, percents: (number | null)[]}}} own */
function trend({ resource, trend: { top, percents } }) {
  const peak = (top * Math.max(...percents)) / 100;
  const label = `At most about ${amount(resource, peak)} lately${percents.slice(-2).every((each) => each == null) ? ", and not known now" : ""}`;
  const seen = percents.map((percent) => (percent == null ? null : 100));
  return strip("trend", label, percents.length, columns("maximum", seen), columns("used", percents));
}

/** A queue is indented only under its own parent. Where a search, a sort or the page's start hides that, it has its whole path. @param {any[]} rows */
function withDepths(rows) {
  const above = [];
  return rows.map((row) => {
    const parent = row.queue.path.split(".").slice(0, -1).join(".");
    while (above.length && above.at(-1) !== parent) above.pop();
    return { ...row, depth: above.push(row.queue.path) - 1 };
  });
}

/** @param {{queue: any, depth: number}} row */
function name({ queue, depth }) {
  const own = queueLink(queue.path, queue.cluster, depth ? queue.path.split(".").at(-1) : queue.path);
  own.title = queue.path;
  const warnings = queue.warnings.map((warning) => make("small", {}, warning));
  const indents = Array.from({ length: depth }, () => make("span", { class: "indent" }));
  return make("div", { class: "branch" }, ...indents, make("div", {}, own, ...warnings));
}

/** @param {string} title @param {string} field @returns {import("../parts.js").Column} */
const sizes = (title, field) => ({
  title,
  kind: "number",
  isOfParts: true,
  cell: (_, own) => amount(own.resource, own[field]),
});

/** @type {import("../parts.js").Column[]} */
const COLUMNS = [
  { title: "Queue", cell: name },
  { title: "Resource", isOfParts: true, cell: (_, own) => own.resource },
  { title: "Share of the partition", sort: "share", isOfParts: true, cell: (_, own) => standing(own) },
  sizes("Used", "used"),
  sizes("Guaranteed", "guaranteed"),
  {
    title: "Of its guarantee",
    sort: "guarantee",
    kind: "number",
    isOfParts: true,
    cell: (_, own) => own.guaranteed > 0 && `${Math.round((100 * own.used) / own.guaranteed)}%`,
  },
  sizes("Maximum", "maximum"),
  sizes("Pending", "pending"),
  { title: "Last 10 minutes", isOfParts: true, cell: (_, own) => trend(own) },
  { title: "Running", sort: "running", kind: "number", cell: ({ queue }) => queue.applications?.running },
  { title: "Waiting", sort: "waiting", kind: "number", cell: ({ queue }) => queue.applications?.pending },
  { title: "State", sort: "state", cell: ({ queue }) => queue.state && badge(queue.state) },
];

/** @type {import("../parts.js").Page} */
export function queues(found) {
  const options = {
    key: ({ queue }) => queue.path,
    parts: ({ queue, trends }) => queue.bars.map((own, index) => ({ ...own, trend: trends[index] })),
  };
  const partitions = Map.groupBy(found.rows, ({ queue }) => inCluster(queue, `Partition ${queue.partition}`));
  const hasOutside = found.rows.some(({ queue }) => queue.bars.some((own) => own.isOutsideGuarantee && own.used));
  return [
    make("h1", {}, "Queues"),
    legend({ ...LEGEND, ...(hasOutside && OUTSIDE) }),
    ...[...partitions].map(([title, rows]) =>
      section(title, make("h2", {}, title), table(title, COLUMNS, withDepths(rows), options)),
    ),
    found.rows.some(({ queue }) => !queue.applications) &&
      note("Running and Waiting count a queue's applications in all its partitions."),
    pager(found),
  ];
}
