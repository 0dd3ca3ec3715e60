// The list of applications, and the page of one.

import { addressOf } from "../address.js";
import { make } from "../dom.js";
import {
  ENDING_COLUMNS,
  applicationLink,
  badge,
  clusterColumn,
  facts,
  link,
  nodeLink,
  note,
  outsideLink,
  pager,
  queueLink,
  section,
  table,
  titledTable,
} from "../parts.js";
import { amounts, expectedStart, when } from "../words.js";

/** @param {string} title @returns {import("../parts.js").Column} */
const count = (title) => ({
  title,
  sort: title.toLowerCase(),
  kind: "number",
  cell: (row) => row.containers[title.toLowerCase()],
});

/** @type {import("../parts.js").Column[]} */
const COLUMNS = [
  { title: "Application", sort: "name", cell: applicationLink },
  { title: "Queue", sort: "queue", cell: (row) => row.queue },
  { title: "User", sort: "user", cell: (row) => row.user },
  { title: "Phase", sort: "phase", cell: (row) => badge(row.phase) },
  ...["Pending", "Running", "Succeeded", "Failed"].map(count),
  { title: "Reason", sort: "reason", cell: (row) => row.reason },
  { title: "Created", sort: "created", cell: (row) => when(row.createdAt) },
  { title: "Position", sort: "position", kind: "number", cell: (row) => row.position },
  { title: "Start", sort: "start", cell: (row) => expectedStart(row) ?? when(row.startedAt) },
];

/** @type {import("../parts.js").Column[]} */
const ASK_COLUMNS = [
  { title: "Ask", cell: (ask) => ask.name },
  { title: "Priority", kind: "number", cell: (ask) => ask.priority },
  { title: "Place", kind: "lines", cell: (ask) => ask.places.join(", ") || "anywhere" },
  { title: "Size", cell: (ask) => amounts(ask.size) },
  { title: "Count", kind: "number", cell: (ask) => ask.count },
  { title: "Outstanding", kind: "number", cell: (ask) => ask.pending },
  { title: "Relax", cell: (ask) => ask.relax },
  { title: "Partition", cell: (ask) => ask.partition || "its queue's" },
  { title: "Reason", cell: (ask) => ask.reason },
];

/** @type {import("../parts.js").Page} */
export function applications(found) {
  const key = (row) => `${row.cluster}/${row.namespace}/${row.name}`;
  return [
    make("h1", {}, "Applications"),
    pager(found),
    table("Applications", [...clusterColumn(found.rows, "cluster"), ...COLUMNS], found.rows, { key }),
  ];
}

/** @param {Record<string, string | null>} why */
function explanation(why) {
  const parts = {
    Starts: why.start,
    Sooner: why.sooner,
    Needs: why.need,
    Queue: why.queue,
    "Held by": why.holders,
    Nodes: why.nodes,
    "To unblock": why.remedy,
    Also: why.others,
    Waited: why.waited,
  };
  return make("section", { class: "why" }, make("p", {}, why.verdict), facts(parts));
}

/** @param {any} own */
const summary = (own) =>
  facts({
    Cluster: own.cluster,
    Queue: queueLink(own.queue, own.cluster),
    User: link(addressOf("applications", { user: own.user }), own.user),
    Priority: own.priority,
    Containers: Object.entries(own.containers)
      .map(([state, count]) => `${count} ${state}`)
      .join(", "),
    "Outstanding in all": amounts(own.outstanding),
    Progress: own.progress == null ? null : `${own.progress}%`,
    "Tracking URL": outsideLink(own.trackingUrl),
    Blacklist: own.blacklistedNodes.join(", "),
    "Edits refused": own.updateErrors.map((error) => error.message).join(" "),
    Created: when(own.createdAt),
    Started: when(own.startedAt),
    "Time limit": own.timeLimit,
    Deadline: when(own.deadline),
    Finished: when(own.finishedAt),
  });

/** @type {import("../parts.js").Page} */
export function application({ application: own, pods, page, pages, why }) {
  const container = { title: "Container", cell: (row) => row.container };
  const node = { title: "Node", cell: (row) => nodeLink(row.node, own.cluster) };
  const attempts = [
    { title: "Attempt", cell: (row) => row.number },
    node,
    { title: "Placed", cell: (row) => when(row.placedAt) },
    ...ENDING_COLUMNS,
  ];
  const containers = [
    container,
    { title: "State", cell: (row) => badge(row.state) },
    node,
    { title: "Size", cell: (row) => amounts(row.size) },
    { title: "Pod", cell: (row) => row.pod },
  ];
  const untold = own.containers.failed - new Set(own.failures.map((row) => row.container)).size;
  return [
    make("h1", {}, `${own.namespace}/${own.name} `, badge(own.phase)),
    explanation(why),
    summary(own),
    titledTable("Attempts", attempts, own.attempts, { key: (row) => row.number }),
    titledTable("Containers that ended badly", [container, node, ...ENDING_COLUMNS], own.failures, {
      key: (row) => row.container,
    }),
    untold > 0 &&
      note(`The causes of ${untold} failed containers are hidden from you, or are no longer kept in the cluster.`),
    titledTable("Asks", ASK_COLUMNS, own.asks, { key: (row) => row.name }),
    pods > 0 &&
      section(
        "Containers",
        make("h2", {}, "Containers that have a pod"),
        pager({ total: pods, page, pages }),
        table("Containers", containers, own.pods, { key: (row) => row.pod }),
      ),
  ];
}
