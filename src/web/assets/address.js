// The part of the address after `#`, which says all that a page shows.

/** @returns {{path: string, query: URLSearchParams}} */
export function address() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { path: path || "queues", query: new URLSearchParams(query) };
}

/** What is empty is left out. @param {string} path @param {Record<string, string | number | null | undefined>} parts */
export function addressOf(path, parts) {
  const query = new URLSearchParams(Object.entries(parts).filter(([, value]) => value));
  return query.size ? `#${path}?${query}` : `#${path}`;
}

/** This page, from its start, with these parts of its query changed. @param {Record<string, string | number | null>} changes */
export function changed(changes) {
  const { path, query } = address();
  return addressOf(path, { ...Object.fromEntries(query), page: null, before: null, ...changes });
}
