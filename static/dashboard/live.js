// Keeps the page up to date by fetching it again and swapping the parts that changed.
// A part that is playing a sound or has the focus waits for its turn.
let board = document.getElementById("board");
// The markup as the server sent it, which players and open details change on the page.
const sent = new Map();

const parts = (root) => [...root.querySelectorAll("[data-live]")];
const shape = (root) => parts(root).map((part) => part.id).join();
const inUse = (part) => part.querySelector("[playing], :focus-visible, select:focus");

function remember(root) {
  for (const part of parts(root)) sent.set(part.id, part.outerHTML);
}

// Returns whether everything is now up to date.
function update(fresh) {
  if (shape(fresh) !== shape(board)) {
    if (inUse(board)) return false;
    remember(fresh);
    board.replaceWith(fresh);
    board = fresh;
    return true;
  }
  let complete = true;
  for (const part of parts(fresh)) {
    const old = document.getElementById(part.id);
    if (sent.get(part.id) === part.outerHTML) continue;
    if (inUse(old)) {
      complete = false;
      continue;
    }
    sent.set(part.id, part.outerHTML);
    part.querySelector("details")?.toggleAttribute("open", old.querySelector("details[open]") !== null);
    old.replaceWith(part);
  }
  return complete;
}

async function fetchBoard() {
  const response = await fetch(location.href).catch(() => null);
  const text = response?.ok ? await response.text().catch(() => "") : "";
  return new DOMParser().parseFromString(text, "text/html").getElementById("board");
}

remember(board);
for (let seconds = Number(board.dataset.refresh); seconds; ) {
  await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  const fresh = !document.hidden && (await fetchBoard());
  if (!fresh) continue;
  const next = Number(fresh.dataset.refresh);
  if (update(fresh) || next) seconds = next;
}
