// Makes elements, and brings those on the page up to date. Text only ever becomes text nodes, never markup.

/** @typedef {Node | string | number | null | undefined | false} Child */

const GRAPHICS = ["svg", "g", "rect", "path", "line", "text", "title", "pattern"];

/** @param {string} tag @param {Record<string, string | number | null | undefined>} attributes @param {...Child} children */
export function make(tag, attributes, ...children) {
  const element = GRAPHICS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.filter((child) => child != null && child !== false));
  return element;
}

/** Nodes with the same tag and `data-key` stand for the same thing. @param {Node} node */
const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

/** Moving a node loses the focus and the selection in it. @param {Node} node */
const isInUse = (node) => node.contains(document.activeElement) || node.contains(getSelection().anchorNode);

/** Changes as little as it can, so that the selection, the focus and each table's scroll stay. @param {Node} parent @param {Node[]} wanted */
export function patch(parent, wanted) {
  const unmatched = Map.groupBy([...parent.childNodes], identity);
  const children = wanted.map((next) => {
    const known = unmatched.get(identity(next))?.shift();
    return known ? update(known, next) : next;
  });
  [...unmatched.values()].flat().forEach((node) => node.remove());
  children.forEach((node, index) => {
    while (node.parentNode === parent && parent.childNodes[index] !== node && isInUse(node)) {
      parent.childNodes[index].remove();
    }
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}

/** @param {Node} known @param {Node} next */
function update(known, next) {
  if (known.isEqualNode(next)) return known;
  if (known instanceof Text) return updateText(known, next.data);
  known.getAttributeNames().forEach((name) => next.hasAttribute(name) || known.removeAttribute(name));
  for (const { name, value } of next.attributes) {
    if (known.getAttribute(name) !== value) known.setAttribute(name, value);
  }
  patch(known, [...next.childNodes]);
  return known;
}

/** Replaces only the part that differs, as when a sentence counts down. @param {Text} node @param {string} text */
function updateText(node, text) {
  const shorter = Math.min(node.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shorter && node.data[head] === text[head]) head++;
  while (head + tail < shorter && node.data.at(-1 - tail) === text.at(-1 - tail)) tail++;
  node.replaceData(head, node.length - head - tail, text.slice(head, text.length - tail));
  return node;
}
