// Keeps the parts of a page that are marked data-live up to date. The server renders them; this only swaps them in.
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));

const CONTROLS = "a, summary, button";

// What is open, what has the focus and what is being read all stay as they were.
function swap(part, fresh) {
  const open = new Map([...part.querySelectorAll("details")].map((fold, at) => [fold.id || at, fold.open]));
  const focused = [...part.querySelectorAll(CONTROLS)].indexOf(document.activeElement);
  const read = scrollY > 0 && [...part.querySelectorAll("[id]")].find((each) => each.getBoundingClientRect().bottom > 0);
  const top = read && read.getBoundingClientRect().top;
  shown.set(part.id, fresh.innerHTML);
  part.replaceChildren(...fresh.childNodes);
  part.querySelectorAll("details").forEach((fold, at) => (fold.open = open.get(fold.id || at) ?? fold.open));
  part.querySelectorAll(CONTROLS)[focused]?.focus({ preventScroll: true });
  const again = read && top < innerHeight && document.getElementById(read.id);
  if (again) scrollBy(0, again.getBoundingClientRect().top - top);
}

async function refresh() {
  const answer = await fetch(location.href);
  if (answer.status === 401) return location.reload();
  if (!answer.ok) throw new Error(answer.statusText);
  const latest = new DOMParser().parseFromString(await answer.text(), "text/html");
  document.title = latest.title;
  for (const [id, html] of shown) {
    const part = document.getElementById(id), fresh = latest.getElementById(id);
    const selected = !getSelection().isCollapsed && getSelection().containsNode(part, true);
    const inUse = selected || part.querySelector(":active");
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
