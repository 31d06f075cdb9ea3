// Group the cells into slides. A step shows a slide as far as one of its fragments.
const steps = [];
for (const part of document.querySelectorAll(".part")) {
  const kind = part.dataset.kind;
  let slide = steps.at(-1)?.slide;
  if (!slide || kind === "slide" || kind === "subslide" || part.querySelector("h1, h2")) {
    slide = document.body.appendChild(document.createElement("section"));
  }
  if (slide !== steps.at(-1)?.slide || kind === "fragment") {
    steps.push({ slide, topic: part.querySelector("h1, h2") ?? steps.at(-1)?.topic });
  }
  part.dataset.step = steps.length - 1;
  slide.append(part);
}
const slides = [...document.querySelectorAll("section")];
const byId = (id) => document.getElementById(id);
let current = 0;

// Choose the largest font at which nothing sticks out.
function fit(slide) {
  let size = Math.min(innerHeight / 24, innerWidth / 42);
  do {
    slide.style.fontSize = `${size}px`;
    size *= 0.96;
  } while (size > 2 && (slide.scrollHeight > slide.clientHeight || slide.scrollWidth > slide.clientWidth));
}

function show(step) {
  current = Math.max(0, Math.min(step, steps.length - 1));
  const { slide, topic } = steps[current];
  for (const other of slides) other.classList.toggle("current", other === slide);
  for (const part of slide.children) part.classList.toggle("unrevealed", part.dataset.step > current);
  fit(slide);
  byId("topic").textContent = topic?.textContent ?? "";
  byId("count").textContent = `${slides.indexOf(slide) + 1} / ${slides.length}`;
  history.replaceState(null, "", `#${current + 1}`);
}

// The address ends in a step's number, or in a heading's anchor.
function followAddress() {
  const name = decodeURIComponent(location.hash.slice(1));
  const headings = [...document.querySelectorAll("h1, h2, h3, h4")];
  const heading = headings.find((h) => h.textContent.replaceAll(" ", "-") === name);
  show(Number(heading?.closest(".part")?.dataset.step ?? name - 1) || 0);
}

function toggleCode() {
  document.body.classList.toggle("with-code");
  show(current);
}

const next = () => show(current + 1);
const back = () => show(current - 1);
const keys = {
  ArrowRight: next, ArrowDown: next, PageDown: next, " ": next,
  ArrowLeft: back, ArrowUp: back, PageUp: back,
  Home: () => show(0),
  End: () => show(steps.length),
  c: toggleCode,
  f: () => document.documentElement.requestFullscreen(),
};
onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
};
byId("next").onclick = next;
byId("back").onclick = back;
byId("code").onclick = toggleCode;
onhashchange = followAddress;
addEventListener("toggle", () => show(current), true); // Unfolded answers must fit too.
onresize = () => show(current);
onload = () => MathJax.startup.promise.then(followAddress);
window.MathJax = {
  tex: { inlineMath: [["$", "$"], ["\\(", "\\)"]] },
  options: { enableMenu: false, enableAssistiveMml: false },
  svg: { fontCache: "global" },
};
