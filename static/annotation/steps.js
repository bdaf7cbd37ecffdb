// The steps before the first task. Each calls `answer` with a list of choices.
import { button, form, h, heading, player, show, text } from "./page.js";
import { showTask } from "./task.js";

// Questions with one choice each, given as {legend, above, options: [[value, label]]}.
function ask(questions, answer) {
  const option = (name, [value, label]) => h("label", h("input", { type: "radio", name, value, required: true }), label);
  const fields = questions.map(({ legend, above, options }, place) =>
    h("fieldset.card.question", h("legend", legend), above, h("div.options", options.map((each) => option(`q${place}`, each)))),
  );
  const onsubmit = (element) => answer([...new FormData(element).values()].map(Number));
  return form(onsubmit, fields, h("div.row", h("button.primary", text("continue"))));
}

function check(screen, answer) {
  const name = screen.screen;
  const questions = screen.sounds.map((sound, place) => ({
    legend: text(`${name}_question`, { n: place + 1 }),
    above: player(sound, place + 1),
    options: screen.choices.map((choice) => [choice, String(choice)]),
  }));
  show(
    heading(`${name}_title`),
    screen.again && h("p.notice.warning", text(`${name}_again`)),
    h("p", text(`${name}_help`)),
    ask(questions, answer),
  );
}

export const steps = {
  consent(screen, answer) {
    show(
      heading("consent_title"),
      h("div.card.prose", screen.text),
      h("div.row", button("agree", () => answer([1]), ".primary"), button("decline", () => answer([0]))),
    );
  },
  screening(screen, answer) {
    const questions = screen.questions.map((each) => ({ legend: each.question, options: [...each.options.entries()] }));
    show(heading("screening_title"), ask(questions, answer));
  },
  volume: check,
  headphones: check,
  practice: (screen, answer) => showTask(screen, () => answer([])),
};
