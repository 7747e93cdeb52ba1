// Without this script the links still work, through :target. It adds focus, paging and zoom.
const main = document.querySelector("main");
const viewer = document.querySelector("#viewer");
const exhibits = [...viewer.querySelectorAll(".exhibit")];
const narrow = matchMedia("(max-width: 899px)");
let shown, opener;

function centre() {
  const stage = shown.querySelector(".stage");
  const target = shown.querySelector(".boxes") ?? shown.querySelector("mark");
  if (!target) return;
  const frame = stage.getBoundingClientRect();
  const box = target.getBoundingClientRect();
  stage.scrollBy(
    box.left - frame.left - Math.max(12, (frame.width - box.width) / 2),
    box.top - frame.top - Math.max(12, (frame.height - box.height) / 2.5),
  );
}

function show(exhibit, link) {
  shown?.querySelector("audio")?.pause();
  shown?.classList.remove("shown");
  opener?.removeAttribute("aria-current");
  shown = exhibit;
  opener = link ?? main.querySelector(`a[href="#${exhibit.id}"]`);
  shown.classList.add("shown");
  opener?.setAttribute("aria-current", "true");
  const at = exhibits.indexOf(shown);
  viewer.querySelector("output").value = `${at + 1} of ${exhibits.length}`;
  centre();
}

function setOpen(open) {
  document.documentElement.classList.toggle("open", open);
  main.inert = open && narrow.matches;
}

function open(exhibit, link) {
  setOpen(true);
  show(exhibit, link);
  shown.querySelector(".stage").focus({ preventScroll: true });
  // A browser may refuse to play; its controls are there for that.
  if (link) shown.querySelector("audio")?.play().catch(() => {});
}

function close() {
  shown.querySelector("audio")?.pause();
  setOpen(false);
  opener?.focus();
}

function step(by) {
  show(exhibits.at((exhibits.indexOf(shown) + by) % exhibits.length));
  opener?.scrollIntoView({ block: "nearest" });
}

main.addEventListener("click", ({ target }) => {
  // Anywhere on an item stands for its first citation, unless the reader is selecting text.
  if (target.closest("a") || !getSelection().isCollapsed) return;
  target.closest(".item")?.querySelector("a.cite")?.click();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a.cite, a.close");
  if (!link) return;
  event.preventDefault();
  if (link.matches(".close")) close();
  else open(document.getElementById(link.hash.slice(1)), link);
});

viewer.addEventListener("click", ({ target }) => {
  if (target.dataset.step) step(Number(target.dataset.step));
  if (target.closest(".zoom, .sheet")) {
    viewer.querySelector(".zoom").ariaPressed = viewer.classList.toggle("zoomed");
    centre();
  }
});

document.addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (ctrlKey || metaKey || altKey) return;
  if (key === "Escape") close();
  if (key === "j" || key === "k") {
    const inside = viewer.contains(document.activeElement);
    step(key === "j" ? 1 : -1);
    if (inside) shown.querySelector(".stage").focus({ preventScroll: true });
  }
});

narrow.addEventListener("change", () => setOpen(false));
document.documentElement.classList.add("scripted");
const linked = exhibits.find(({ id }) => location.hash === `#${id}`);
if (linked) open(linked);
else show(exhibits[0]);
