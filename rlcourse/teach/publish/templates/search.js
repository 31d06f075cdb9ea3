// Searches SECTIONS, which the build writes: each has a url, a page, a title and its text.
const plain = (text) => text.toLowerCase().replace(/[-_‑–\s]/g, " ");
const count = (text, words) => (` ${text}`).split(` ${words}`).length - 1;
const spaced = (text) => plain(text).replace(/[^\p{L}\p{N}]+/gu, " ").trim();

function score(section, query) {
  const [page, title, text] = [section.page, section.title, section.text].map(spaced);
  const phrase = spaced(query);
  if (!phrase || !phrase.split(" ").every((word) => count(`${title} ${text}`, word))) return 0;
  const isEntry = section.url.startsWith("api");
  // Typed as in code, a name means the function. Otherwise the lecture that teaches it comes first.
  if (isEntry && /[_.]/.test(query) && `rl.${section.title}`.endsWith(`.${query.replace(/^rl\./, "")}`)) return 1000;
  const weight = section.url.startsWith("lectures") ? 3 : isEntry ? 1 : 1.5;
  const inTitle = count(title, phrase) && 10 + (5 * phrase.length) / title.length;
  const opensPage = inTitle && title === page ? 10 : 0;
  return weight * (0.1 + inTitle + opensPage + 2 * Math.sign(count(page, phrase)) + Math.log1p(count(text, phrase)));
}

function excerpt({ text }, query) {
  const words = [plain(query), ...spaced(query).split(" ")].find((words) => plain(text).includes(words)) ?? "";
  const asTyped = text.toLowerCase().indexOf(query.toLowerCase());
  const at = asTyped < 0 ? plain(text).indexOf(words) : asTyped, end = at + words.length;
  const before = at > 80 ? text.slice(at - 80, at).replace(/^\S*/, "…") : text.slice(0, at);
  const after = text.length > end + 140 ? text.slice(end, end + 140).replace(/\S*$/, "…") : text.slice(end);
  return [before, element("mark", text.slice(at, end)), after];
}

function element(name, ...content) {
  const node = document.createElement(name);
  node.append(...content);
  return node;
}

function search(query) {
  const found = SECTIONS.map((section) => [score(section, query), section]).filter(([points]) => points);
  found.sort(([a], [b]) => b - a);
  document.getElementById("found").textContent = query && `Sections found: ${found.length}`;
  document.getElementById("results").replaceChildren(...found.slice(0, 50).map(([, section]) => {
    const link = element("a", [...new Set([section.page, section.title])].join(" › "));
    link.href = section.url;
    return element("li", link, element("p", ...excerpt(section, query)));
  }));
}

const box = document.getElementById("query");
box.value = new URLSearchParams(location.search).get("q") ?? "";
box.oninput = () => search(box.value.trim());
box.oninput();
