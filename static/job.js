// Follows each job on the page, and loads the page again when it has ended.
const EVERY_MS = 700;

async function follow(element) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    const response = await fetch(element.dataset.job).catch(() => null);
    if (!response || response.status >= 500) continue;
    const job = await response.json();
    if (!["queued", "running"].includes(job.state)) break;
    element.querySelector("progress").value = job.progress;
    if (job.stage) element.querySelector("[data-stage]").textContent = job.stage;
  }
  // Never throw away what someone is typing.
  if (!edited) return location.reload();
  element.querySelector("progress").value = 1;
  element.querySelector("[data-stage]").textContent = "Ended. Load the page again to see how.";
}

let edited = false;
addEventListener("input", (event) => (edited ||= Boolean(event.target.name)));
document.querySelectorAll("[data-job]").forEach(follow);
