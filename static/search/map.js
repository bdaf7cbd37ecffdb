// Choosing a place on the map shows the nearest sound under it, and plays it.
const map = document.querySelector(".map svg");
const picked = document.querySelector(".picked");
const dots = [...map.querySelectorAll("circle")].map((dot) => [dot, dot.cx.baseVal.value, dot.cy.baseVal.value]);

function mark(name, event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.getScreenCTM().inverse());
  const distance = ([, cx, cy]) => Math.hypot(cx - x, cy - y);
  const [nearest] = dots.reduce((best, dot) => (distance(dot) < distance(best) ? dot : best));
  map.querySelector(`.${name}`)?.classList.remove(name);
  nearest.classList.add(name);
  return nearest;
}

map.addEventListener("pointermove", (event) => mark("near", event));
map.addEventListener("pointerleave", () => map.querySelector(".near")?.classList.remove("near"));
map.addEventListener("click", async (event) => {
  const dot = mark("current", event);
  const address = `${map.dataset.url}?${new URLSearchParams({ sound: dot.dataset.sound })}`;
  const response = await fetch(address).catch(() => null);
  const sound = response?.ok && !response.redirected && (await response.text());
  if (!dot.classList.contains("current")) return;
  picked.innerHTML = sound || `<p class="notice error">That sound could not be loaded. Load the page again.</p>`;
  picked.querySelector("sound-player")?.toggle();
});
