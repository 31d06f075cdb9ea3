// Shows the slides. A step is a slide as far as one of its fragments or answers.
const byId = (id) => document.getElementById(id);
let blocks = [], slides = [], steps = [], current = 0, withCode = false;

function build() {
  for (const block of blocks) block.node?.remove();
  slides = deal(blocks, withCode);
  steps = [];
  for (const slide of slides) {
    slide.node = document.createElement("section");
    const topic = slide.blocks.find((block) => block.is("topic")) ?? steps.at(-1)?.topic;
    for (const block of slide.blocks) {
      if (block === slide.blocks[0] || block.reveals) steps.push({ slide, topic });
      block.step = steps.length - 1;
      slide.node.append(block.node);
    }
  }
  document.querySelector("main").replaceChildren(...slides.map((slide) => slide.node));
}

// Spare room goes to the figure if there is one, and otherwise to the text.
function fit({ node, blocks }) {
  let size = blocks.some((block) => block.is("figure")) ? 26 : 34;
  do node.style.setProperty("--size", size);
  while (size-- > 24 && (node.scrollHeight > node.clientHeight || node.scrollWidth > node.clientWidth));
}

function show(step) {
  if (!steps.length) return;
  current = Math.max(0, Math.min(step, steps.length - 1));
  const { slide, topic } = steps[current];
  for (const other of slides) other.node.classList.toggle("current", other === slide);
  for (const block of slide.blocks) block.node.classList.toggle("unrevealed", block.step > current);
  fit(slide);
  byId("topic").textContent = topic?.node.textContent ?? "";
  byId("count").textContent = `${slides.indexOf(slide) + 1} / ${slides.length}`;
  history.replaceState(null, "", `#${current + 1}`);
}

// The address ends in a step's number, or in a heading's anchor.
function followAddress() {
  const name = decodeURIComponent(location.hash.slice(1));
  const isNamed = (block) => block.is?.("heading") && block.node.textContent.replaceAll(" ", "-") === name;
  show(blocks.find(isNamed)?.step ?? (name - 1 || 0));
}

function toggleCode() {
  const shown = steps[current].slide.blocks;
  const place = shown.find((block) => block.is("figure")) ?? shown[0];
  withCode = !withCode;
  build();
  const ofCell = blocks.filter((block) => block.cell === place.cell && block.node.isConnected);
  const later = blocks.slice(blocks.indexOf(place)).find((block) => block.node?.isConnected);
  show((withCode && ofCell[0].is("source") ? ofCell[0] : later)?.step ?? current);
}

const next = () => show(current + 1);
const back = () => show(current - 1);
const keys = {
  arrowright: next, arrowdown: next, pagedown: next, " ": next,
  arrowleft: back, arrowup: back, pageup: back,
  home: () => show(0),
  end: () => show(steps.length),
  c: toggleCode,
  f: () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen()),
};
onkeydown = (event) => {
  const key = event.key.toLowerCase();
  const movesSlider = event.target.matches?.("input") && ["arrowleft", "arrowright"].includes(key);
  if (event.ctrlKey || event.metaKey || event.altKey || movesSlider || !keys[key]) return;
  event.preventDefault();
  document.activeElement.blur();
  keys[key]();
};
// After a drag, the arrow keys turn the page again. Tab gives them to a slider.
onpointerup = () => setTimeout(() => document.activeElement.blur());
byId("next").onclick = next;
byId("back").onclick = back;
byId("code").onclick = toggleCode;
onhashchange = followAddress;
onresize = () => show(current);
onload = async () => {
  await MathJax.startup.promise;
  blocks = cutIntoBlocks(byId("cells"));
  measure(blocks, byId("cells"));
  byId("cells").remove();
  build();
  followAddress();
};
window.MathJax = {
  tex: { inlineMath: [["$", "$"], ["\\(", "\\)"]] },
  options: { enableMenu: false },
  svg: { fontCache: "global" },
  startup: {
    ready() {
      // An index of an index is as large as an index.
      MathJax._.core.MmlTree.MmlNodes.math.MmlMath.defaults.scriptminsize = "0.7em";
      MathJax.startup.defaultReady();
    },
  },
};
