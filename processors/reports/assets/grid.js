"use strict";
const one = (selector) => document.querySelector(selector);
const table = one("#grid"), viewer = one("#viewer");
const headings = [...table.tHead.rows[0].cells], rows = [...table.tBodies[0].rows];

// Filtering

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function filter() {
  const words = folded(one("#words").value).split(/\s+/).filter(Boolean);
  const column = one("#column").value, state = one("#state").value;
  for (const row of rows) {
    let cells = column ? [row.cells[column]] : [...row.cells];
    if (state) cells = cells.filter((cell) => cell.matches(state));
    if (cells.length && !column) cells.push(row.cells[0]);
    const text = words.length ? folded(cells.map((cell) => cell.textContent).join(" ")) : "";
    row.hidden = !(cells.length && words.every((word) => text.includes(word)));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  const total = `${rows.length} file${rows.length === 1 ? "" : "s"}`;
  one("output").value = shown < rows.length ? `${shown} of ${total}` : total;
}

// Sorting: dates by their day, periods by their length, amounts by their size, then words

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const MONTH = /\b(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)\b/;
const COUNTS = Object.fromEntries([
  ..."one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(" ").map((word, n) => [word, n + 1]),
  ..."twenty thirty forty fifty sixty seventy eighty ninety".split(" ").map((word, n) => [word, n * 10 + 20]),
]);
const DAYS = { hour: 1 / 24, day: 1, week: 7, month: 365 / 12, year: 365 };
const SCALES = { k: 1e3, thousand: 1e3, m: 1e6, million: 1e6, bn: 1e9, billion: 1e9 };
const LONGEST_VALUE = 60;
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

/** The kind of a cell's value, and its size among those of that kind. */
function rank(cell) {
  const text = cell.textContent.toLowerCase();
  if (cell.cellIndex && !cell.querySelector("a")) return [5, 0];
  if (!cell.cellIndex || text.length > LONGEST_VALUE) return [4, 0];
  const year = text.match(/\b\d{4}\b/), month = text.match(MONTH);
  const iso = text.match(/\b(\d{4})-(\d\d)-(\d\d)\b/);
  if (iso) return [1, Date.UTC(iso[1], iso[2] - 1, iso[3])];
  if (year && month) {
    const day = text.match(/\b\d\d?(?!\d)/) ?? [1];
    return [1, Date.UTC(year[0], MONTHS.indexOf(month[0].slice(0, 3)), day[0])];
  }
  // Whether 1/2/2024 is in January cannot be told, so it goes by its year alone.
  if (year && /\b\d\d?[/.-]\d\d?[/.-]\d{4}\b/.test(text)) return [1, Date.UTC(year[0])];
  const digits = text.match(/((?<!\w)[-−])?[$€£¥]?(\d(?:[\d,.]*\d)?)\s*(k|m|bn|thousand|[mb]illion)?\b/);
  const size = digits
    ? (digits[1] ? -1 : 1) * number(digits[2]) * (SCALES[digits[3]] ?? 1)
    : text.split(/\W+/).reduce((sum, word) => (word === "hundred" ? sum * 100 : sum + (+COUNTS[word] || 0)), 0);
  const unit = text.match(/\b(hour|day|week|month|year)s?\b/);
  return unit && size ? [2, size * DAYS[unit[1]]] : digits ? [3, size] : [4, 0];
}

/** The last mark is the decimal point, unless it sets off a group of three. */
function number(digits) {
  const grouped = /^[1-9]\d{0,2}((,\d{3})+|(\.\d{3}){2,})$/.test(digits);
  return +digits.replace(grouped ? /\D/g : /\D(?=.*\D)/g, "").replace(",", ".");
}

function sort(heading) {
  const way = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of headings) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", way > 0 ? "ascending" : "descending");
  const keyed = rows.map((row) => row.cells[heading.cellIndex]).map((cell) => [...rank(cell), cell]);
  keyed.sort(([kindA, sizeA, a], [kindB, sizeB, b]) =>
    kindA - kindB || way * (sizeA - sizeB || collator.compare(a.textContent, b.textContent)));
  table.tBodies[0].replaceChildren(...keyed.map(([, , cell]) => cell.parentElement));
}

// The source. The address names the open cell, so that Back closes it and a link can be sent.

let current = null;

function show() {
  const link = /^#r\d+c\d+$/.test(location.hash) ? table.querySelector(`[href="${location.hash}"]`) : null;
  const last = current;
  last?.removeAttribute("aria-current");
  current = link;
  viewer.hidden = !link;
  if (!link) return last?.focus();
  const cell = link.parentElement;
  link.setAttribute("aria-current", "true");
  one(".bar h2").textContent = cell.parentElement.querySelector("bdi").textContent;
  one(".asked").textContent = headings[cell.cellIndex].textContent;
  one(".value").textContent = link.textContent;
  one(".quotes").replaceChildren(one(`${link.hash}-quotes`).content.cloneNode(true));
  link.scrollIntoView({ block: "nearest", inline: "nearest" });
  one(".stage").scrollTo(0, 0);
  viewer.querySelector("mark")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  (getComputedStyle(link).visibility === "hidden" ? viewer : link).focus({ preventScroll: true });
}

function open(link) {
  if (current) history.replaceState(history.state, "", link.hash);
  else history.pushState("opened", "", link.hash);
  show();
}

function close() {
  if (history.state === "opened") return history.back();
  history.replaceState(null, "", "#");
  show();
}

/** The nearest cell in an arrow's direction that can be opened. */
function beside(link, key) {
  const cell = link.parentElement;
  const line = /Left|Right/.test(key)
    ? [...cell.parentElement.cells]
    : [...table.tBodies[0].rows].filter((row) => !row.hidden).map((row) => row.cells[cell.cellIndex]);
  if (/Left|Up/.test(key)) line.reverse();
  return line.slice(line.indexOf(cell) + 1).map((other) => other.querySelector("a")).find(Boolean);
}

table.addEventListener("click", (event) => {
  const control = event.target.closest("a, button");
  if (!control || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (control.hash) open(control);
  else sort(control.parentElement);
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && current) close();
  if (!(event.key.startsWith("Arrow") && event.target.matches("#grid a")) || event.altKey) return;
  event.preventDefault();
  const next = beside(event.target, event.key);
  if (next && current) open(next);
  else next?.focus();
});
one(".bar button").addEventListener("click", close);
one(".filters").addEventListener("input", filter);
addEventListener("popstate", show);
addEventListener("pageshow", filter);
show();
