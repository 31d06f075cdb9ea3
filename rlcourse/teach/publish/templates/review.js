// Added to a deck by review.py. Measures what the browser has rendered.

// The size in pixels of each piece of text on a slide, by its kind.
function textSizes(slide) {
  const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
  const texts = [...slide.querySelectorAll(":not(script, style, svg *, math *)")].filter(hasText);
  const glyphs = [...slide.querySelectorAll("mjx-container use")];
  return {
    text: texts.map((element) => parseFloat(getComputedStyle(element).fontSize)),
    // MathJax's glyphs are drawn 1000 units to the em. A stretched bracket has its own <svg>.
    maths: glyphs.filter((glyph) => glyph.ownerSVGElement.parentNode.matches("mjx-container"))
      .map((glyph) => 1000 * Math.abs(glyph.getScreenCTM().d)),
    "a figure's text": [...slide.querySelectorAll("[data-smallest-text]")].map((figure) => {
      const box = figure.querySelector("img").getBoundingClientRect();
      const [width, height] = ["--width", "--height"].map((side) => figure.style.getPropertyValue(side));
      return figure.dataset.smallestText * Math.min(box.width / width, box.height / height);
    }),
  };
}

const lastSteps = () => slides.map((slide) => slide.blocks.at(-1).step);
const quote = (block) => (block.node.textContent.trim().replace(/\s+/g, " ").slice(0, 50));
const place = (step) => `#${step + 1} (${steps[step].topic ? quote(steps[step].topic) : ""})`;

function review() {
  return lastSteps().flatMap((step) => {
    show(step);
    const slide = steps[step].slide.node, room = slide.getBoundingClientRect();
    const boxes = [...slide.querySelectorAll(".block, img, table, mjx-container > svg")];
    const isOutside = (box) => box.left < 0 || box.top < 0 || box.right > innerWidth || box.bottom > room.bottom + 4;
    const prose = [...slide.querySelectorAll(".prose, .item")].map((block) => {
      const copy = block.cloneNode(true);
      for (const code of copy.querySelectorAll("code, mjx-container")) code.remove();
      return copy.textContent;
    });
    const faults = [
      boxes.map((element) => element.getBoundingClientRect()).some(isOutside) && "runs off the slide",
      /\$|\\[a-z]{2}/.test(prose.join()) && "shows raw LaTeX",
      slide.querySelector("[data-mjx-error], [data-mml-node=mtext][fill=red]") && "has bad LaTeX",
      ...Object.entries(textSizes(slide)).map(([kind, sizes]) =>
        Math.min(...sizes) < 17.95 && `has ${kind} of ${Math.min(...sizes).toFixed(1)} px`),
      ...[...slide.querySelectorAll("[data-faults]")].map(({ dataset }) =>
        dataset.faults && `has a crowded figure: ${dataset.faults}`),
    ];
    return faults.filter(Boolean).map((fault) => `${place(step)} ${fault}`);
  });
}

// Where a slide was too full, and goes on in the next.
function splits() {
  return slides.filter((slide) => slide.continues).map(({ blocks: [first] }) =>
    `${place(first.step)} continues a full slide, at ${first.is("figure") ? "its figure" : `"${quote(first)}"`}`);
}
