// The list of nodes, and the page of one.

import { addressOf } from "../address.js";
import { shareBar } from "../charts.js";
import { make } from "../dom.js";
import {
  applicationLink,
  badge,
  clusterColumn,
  facts,
  link,
  nodeLink,
  note,
  pager,
  queueLink,
  table,
  titledTable,
} from "../parts.js";
import { amount, amounts, expectedEnd, number, when } from "../words.js";

/** @param {{quarantines: {namespace: string | null, until: string}[]}} node */
function quarantines({ quarantines }) {
  const each = ({ namespace, until }) =>
    `${namespace ?? "All namespaces"} ${Date.parse(until) > Date.now() ? "until" : "on trial since"} ${when(until)}`;
  return quarantines.map(each).join("; ");
}

/** @type {import("../parts.js").Column[]} */
const COLUMNS = [
  { title: "Node", sort: "name", cell: (node) => nodeLink(node.name, node.cluster) },
  { title: "State", sort: "state", cell: (node) => badge(node.state) },
  { title: "Partition", sort: "partition", cell: (node) => node.partition },
  { title: "Rack", sort: "rack", cell: (node) => node.rack },
  {
    title: "Fullest resource",
    sort: "fullness",
    cell: (node) => node.fullness != null && shareBar(node.fullness, "used"),
  },
  { title: "Used", cell: (node) => amounts(node.used) },
  { title: "Allocatable", cell: (node) => amounts(node.allocatable) },
  { title: "Taints", cell: (node) => node.taints.join(", ") },
  { title: "Quarantine", cell: quarantines },
];

/** @type {import("../parts.js").Page} */
export function nodes(found) {
  const key = (node) => `${node.cluster}/${node.name}`;
  return [
    make("h1", {}, "Nodes"),
    pager(found),
    table("Nodes", [...clusterColumn(found.rows, "cluster"), ...COLUMNS], found.rows, { key }),
  ];
}

/** @param {{allocatable: Record<string, string>, used: Record<string, string> | null}} node */
function room({ allocatable, used }) {
  const rows = Object.keys({ ...allocatable, ...used }).map((name) => ({
    name,
    all: number(allocatable[name]),
    taken: number(used?.[name]),
  }));
  const ifSeen = (cell) => (row) => (used ? cell(row) : "hidden");
  const columns = [
    { title: "Resource", cell: (row) => row.name },
    { title: "Fullness", cell: ifSeen((row) => shareBar(row.taken / (row.all || row.taken), `of ${row.name} used`)) },
    { title: "Used", kind: "number", cell: ifSeen((row) => amount(row.name, row.taken)) },
    { title: "Free", kind: "number", cell: ifSeen((row) => amount(row.name, Math.max(0, row.all - row.taken))) },
    { title: "Allocatable", kind: "number", cell: (row) => amount(row.name, row.all) },
  ];
  return titledTable(
    "Room and devices",
    columns,
    rows.filter((row) => row.all || row.taken),
    { key: (row) => row.name },
  );
}

/** @type {import("../parts.js").Page} */
export function node({ node: own, residents, mayBeHeld }) {
  const { cluster, partition } = own;
  const columns = [
    { title: "Pod", cell: (row) => `${row.namespace}/${row.pod}` },
    {
      title: "Application",
      cell: (row) => row.application && applicationLink({ namespace: row.namespace, name: row.application, cluster }),
    },
    { title: "Queue", cell: (row) => queueLink(row.queue, cluster) },
    { title: "State", cell: (row) => badge(row.state) },
    { title: "Holds", cell: (row) => amounts(row.size) },
    { title: "Since", cell: (row) => when(row.placedAt) },
    { title: "Expected end", cell: (row) => expectedEnd(row.expectedEnd) },
  ];
  const schedule = link(addressOf("schedule", { cluster, partition }), "See the schedule.");
  return [
    make("h1", {}, `${own.name} `, badge(own.state)),
    facts({
      Cluster: cluster,
      Partition: partition,
      Rack: own.rack,
      Quarantine: quarantines(own) || "None",
      Taints: own.taints.join(", "),
      Labels: Object.entries(own.labels)
        .map(([key, value]) => `${key}=${value}`)
        .join("\n"),
    }),
    room(own),
    mayBeHeld &&
      make("p", { class: "note" }, "Some of this partition's free room is held for work that waits. ", schedule),
    titledTable("What runs here", columns, residents, { key: (row) => `${row.namespace}/${row.pod}` }),
    own.used
      ? !residents.length && note("Nothing runs here.")
      : note("Pods in namespaces that you may not list are hidden."),
  ];
}
