// Buttons that copy or fill in a text, and a question before what cannot be undone.
async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  // The clipboard API exists only on HTTPS and on localhost, not on a classroom's network.
  if (navigator.clipboard) await navigator.clipboard.writeText(source.textContent);
  else document.execCommand("copy");
  button.firstChild.textContent = "Copied";
}

function fill(button) {
  const field = document.getElementById(button.dataset.fill);
  field.value = `${field.value}\n\n${button.dataset.text}`.trim();
  field.focus();
  button.hidden = true;
}

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.copy) copy(button);
  if (button?.dataset.fill) fill(button);
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) event.preventDefault();
});
