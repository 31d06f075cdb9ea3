// Deals the cells into slides. Text never shrinks to fit: what is too much goes on to the next slide.
const ROOM = 668; // The height of the smallest slide's content.

// Cut the cells into blocks: headings, paragraphs, list items, lines of code and figures.
function cutIntoBlocks(cells) {
  const blocks = [];
  for (const cell of [...cells.children]) {
    const own = [...cell.children].flatMap(pieces).map(([content, ...classes]) => {
      const node = cells.appendChild(document.createElement("div"));
      node.className = ["block", ...classes].join(" ");
      node.append(content);
      const side = (name) => content.style.getPropertyValue(name);
      if (side("--width")) node.style.setProperty("--shape", side("--height") / side("--width"));
      return { node, is: (name) => classes.includes(name), cell };
    });
    // An empty block carries the cell's slide type, in case nothing else of the cell shows.
    blocks.push({ kind: cell.dataset.kind }, ...own);
    cell.remove();
  }
  return blocks;
}

// An element's pieces, each with the classes of its block.
function pieces(element) {
  if (element.matches("details")) {
    element.querySelector("summary")?.remove();
    const isProse = (node) => node.data?.trim() || node.matches?.("mjx-container, a, b, code, em, strong");
    if ([...element.childNodes].some(isProse)) {
      const paragraph = document.createElement("div");
      paragraph.append(...element.childNodes);
      element.append(paragraph);
    }
    return [...element.children].flatMap(pieces).map((piece, i) => [...piece, "answer", i ? "" : "reveal"]);
  }
  if (element.matches("ul, ol")) {
    return [...element.children].map((item, i) => {
      const list = element.cloneNode();
      list.start = element.start + i;
      list.append(item);
      return [list, "item", i ? "joined" : ""];
    });
  }
  if (element.matches(".highlight")) {
    element = element.querySelector("pre");
    element.className = "listing";
  }
  if (element.matches("pre")) {
    const columns = Math.max(...element.textContent.replace(/^ +""".*"""$/gm, "").split("\n").map((line) => line.length));
    return element.innerHTML.trimEnd().split("\n").map((html, i) => {
      const line = element.cloneNode();
      line.innerHTML = html;
      line.style.setProperty("--columns", columns);
      line.style.setProperty("--indent", line.textContent.search(/\S|$/));
      return [line, "line", i ? "" : "first", ...["printed", "source", "folded"].filter((name) => element.matches(`.${name}`))];
    });
  }
  if (element.matches("h1, h2, h3, h4")) return [[element, "heading", element.matches("h1, h2") ? "topic" : ""]];
  return [[element, element.matches(".drawn") ? "figure" : "prose"]];
}

// Give each block its height on the smallest slide. Only what cannot wrap is ever made smaller.
function measure(blocks, cells) {
  const pixel = cells.offsetWidth / 960;
  const share = (wide) => (wide.closest("blockquote, li, .block").clientWidth - 24 * pixel) / wide.getBoundingClientRect().width;
  for (const table of cells.querySelectorAll("table")) {
    table.classList.toggle("tight", share(table) < 1);
    const least = table.querySelector("mjx-container") ? 0.95 : 0.76; // Indices are small already.
    if (share(table) < least) stack(table);
    else if (share(table) < 1) table.style.fontSize = `${share(table)}em`;
  }
  for (const equation of cells.querySelectorAll("mjx-container[display] > svg")) {
    if (share(equation) < 1) equation.parentNode.style.fontSize = `${share(equation)}em`;
  }
  for (const block of blocks) block.height = block.node?.getBoundingClientRect().height / pixel;
}

// A table that is too wide gets a line for each cell, under the first cell of its row.
function stack(table) {
  const [, ...names] = table.rows[0].cells;
  for (const row of [...table.rows].slice(1)) {
    const [first, ...others] = row.cells;
    first.rowSpan = others.length;
    const lines = others.map((cell, i) => {
      const line = document.createElement("tr");
      line.append(...(i ? [] : [first]), names[i].cloneNode(true), cell);
      return line;
    });
    row.replaceWith(...lines);
  }
  table.rows[0].remove();
}

const heightOf = (blocks) => blocks.reduce((sum, block) => sum + block.height, 0);

// The blocks of each slide.
function deal(blocks, withCode) {
  const groups = [];
  let opening = "slide", reveal = false;
  for (const block of blocks) {
    if (!block.node) {
      if (block.kind.endsWith("slide") && opening !== "slide") opening = block.kind;
      reveal ||= block.kind === "fragment";
    } else if (withCode || !block.is("folded")) {
      const last = groups.at(-1);
      // A sentence that leads up to a sub-slide is not left on a slide of its own.
      const leadsUp = last && heightOf(last) < ROOM / 5 && !block.is("heading");
      if (block.is("topic") || opening === "slide" || (opening && !leadsUp)) groups.push([]);
      groups.at(-1).push(block);
      block.reveals = reveal || block.is("reveal");
      [opening, reveal] = [null, false];
    }
  }
  // Code with no word about it and no output is set-up.
  return groups.flatMap(split).filter(({ blocks }) => withCode || !blocks.every((block) => block.is("source")));
}

// Split a group where that hurts least: into few slides, evenly, and between thoughts.
function split(group) {
  const best = [{ cost: 0, slides: [] }];
  for (let end = 1; end <= group.length; end++) {
    for (let start = end - 1; start >= 0; start--) {
      const slide = group.slice(start, end);
      if (heightOf(slide) > ROOM && slide.length > 1) break;
      const unevenness = (1 - heightOf(slide) / ROOM) ** 2;
      const cost = best[start].cost + 2 + unevenness + (start && harm(group[start - 1], group[start]));
      if (!(best[end]?.cost <= cost)) best[end] = { cost, slides: [...best[start].slides, slide] };
    }
  }
  return best.at(-1).slides.map((blocks, i) => ({ blocks, continues: i > 0 }));
}

// How bad it is to start a new slide between two blocks.
function harm(before, after) {
  if (before.is("heading")) return 9;
  if (after.is("line") && !after.is("first")) return before.node.textContent.trim() ? 6 : 3;
  const isEquation = after.node.querySelector("mjx-container[display]") && !after.node.textContent.trim();
  const isMidSentence = after.is("prose") && /^[a-z]/.test(after.node.textContent);
  if (isEquation || isMidSentence || after.is("reveal")) return 1.5;
  if (after.is("item") || after.is("printed") || (before.is("printed") && after.is("figure"))) return 1;
  if (before.is("figure") || before.node.textContent.trim().endsWith(":")) return 0.7;
  return before.cell === after.cell ? 0.2 : 0;
}
