// A row stays if it holds every word typed, whatever the letter case, width and accents.
const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const box = document.querySelector("#filter");
const rows = [...document.querySelectorAll(".cases tbody tr")];
const texts = rows.map((row) => plain([...row.cells].map((cell) => cell.textContent).join(" ")));
box.addEventListener("input", () => {
  const words = plain(box.value).split(/\s+/).filter(Boolean);
  rows.forEach((row, n) => (row.hidden = !words.every((word) => texts[n].includes(word))));
  const left = rows.filter((row) => !row.hidden).length;
  box.nextElementSibling.value = words.length ? `${left} of the ${rows.length} rows on this page` : "";
});
