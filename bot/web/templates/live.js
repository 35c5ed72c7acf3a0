// Keeps the parts of a page that are marked data-live up to date. The server renders them; this only swaps them in.
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));

function swap(part, fresh) {
  const open = new Map([...part.querySelectorAll("details")].map((fold, at) => [fold.id || at, fold.open]));
  const focused = part.contains(document.activeElement) && [...part.querySelectorAll("a, summary, button")].indexOf(document.activeElement);
  shown.set(part.id, fresh.innerHTML);
  part.replaceChildren(...fresh.childNodes);
  part.querySelectorAll("details").forEach((fold, at) => (fold.open = open.get(fold.id || at) ?? fold.open));
  if (focused !== false) part.querySelectorAll("a, summary, button")[focused]?.focus({ preventScroll: true });
}

async function refresh() {
  const answer = await fetch(location.href);
  if (answer.status === 401) return location.reload();
  if (!answer.ok) throw new Error(answer.statusText);
  const latest = new DOMParser().parseFromString(await answer.text(), "text/html");
  document.title = latest.title;
  for (const [id, html] of shown) {
    const part = document.getElementById(id), fresh = latest.getElementById(id);
    const inUse = part.querySelector(":active") || (!getSelection().isCollapsed && getSelection().containsNode(part, true));
    if (fresh && fresh.innerHTML !== html && !inUse) swap(part, fresh);
  }
}

async function keepFresh() {
  while (shown.size) {
    await new Promise((wake) => setTimeout(wake, 2000));
    if (!document.hidden) document.body.classList.toggle("stale", await refresh().then(() => false, () => true));
  }
}

keepFresh();
