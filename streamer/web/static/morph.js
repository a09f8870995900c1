// Bring part of the page in line with new HTML, touching only what differs, so that focus, a
// half-made press and an open menu all survive. Elements with an id are matched by it.

export function morph(target, source) {
  const wanted = [...source.childNodes];
  const ids = new Set(wanted.map((node) => node.id));
  const kept = new Map();
  for (const old of [...target.children]) {
    if (old.id && ids.has(old.id)) kept.set(old.id, old);
    else if (old.id) old.remove();
  }
  let cursor = target.firstChild;
  for (const next of wanted) {
    // Moving an element would cancel a press on it, so clear what stands in its way instead.
    while (kept.has(next.id) && cursor && !cursor.id) cursor = drop(cursor);
    const old = next.id ? kept.get(next.id) : alike(cursor, next);
    if (old) update(old, next);
    if (old && old === cursor) cursor = cursor.nextSibling;
    else target.insertBefore(old ?? next, cursor);
  }
  while (cursor) cursor = drop(cursor);
}

function drop(node) {
  const following = node.nextSibling;
  node.remove();
  return following;
}

function alike(old, next) {
  return old && !old.id && old.nodeName === next.nodeName ? old : null;
}

function update(old, next) {
  if (old.isEqualNode(next)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = next.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morph(old, next);
}
