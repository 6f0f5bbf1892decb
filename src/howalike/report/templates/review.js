// The answers are a list in the order of the questions, so undoing one is dropping the last.
const review = document.querySelector("#review");
const questions = [...review.querySelectorAll(".question")];
const buttons = [...review.querySelectorAll("button")];
const key = `howalike ${review.dataset.key}`;
let answers = [];
let remembered = true;

function remembering(action) {
  try {
    action();
  } catch {
    remembered = false; // The browser forbids storage, or it is full.
  }
}

function show() {
  const count = (answer) => answers.filter((own) => own === answer).length;
  const done = answers.length >= questions.length;
  questions.forEach((question, n) => (question.hidden = n !== answers.length));
  for (const button of buttons) {
    const act = button.dataset.act;
    button.disabled = act === "undo" ? !answers.length : act !== "save" && done;
  }
  review.querySelector("#progress").textContent =
    (done ? "That was the last pair. " : `Pair ${answers.length + 1} of ${questions.length}. `) +
    `${count("same")} same, ${count("different")} different, ${count("skip")} skipped.` +
    (remembered ? "" : " This browser cannot keep them: save before you leave.");
}

function save() {
  const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
  const blanks = ",".repeat(review.dataset.width - 3);
  const line = (answer, n) => `${JSON.parse(questions[n].dataset.ids).map(quoted)},${answer}${blanks}\n`;
  const lines = answers.map((answer, n) => (answer === "skip" ? "" : line(answer, n)));
  // Without the byte order mark, Excel misreads UTF-8.
  const file = new Blob(["\ufeff", JSON.parse(review.dataset.earlier), ...lines], { type: "text/csv" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "decisions.csv" }).click();
}

function act(name) {
  if (name === "save") return save();
  if (name === "undo") answers.pop();
  else answers.push(name);
  remembering(() => localStorage.setItem(key, JSON.stringify(answers)));
  show();
}

buttons.forEach((button) => button.addEventListener("click", () => act(button.dataset.act)));
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  // An input method, or another alphabet, hides the letter but not the key.
  const letter = (/^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
  buttons.find((button) => [...button.dataset.keys].includes(letter))?.click();
});
remembering(() => (answers = JSON.parse(localStorage.getItem(key)) ?? []));
show();
