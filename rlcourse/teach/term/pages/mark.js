// The page. Every piece of HTML that it shows was made safe by the server.

const $ = (id) => document.getElementById(id);
const figure = (number) => String(Math.round(number * 1000) / 1000);
const signed = (number) => (number < 0 ? "−" : "+") + figure(Math.abs(number));
const plural = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const STAY_MS = 20000;

let questions = [];
let question = null;
let answer = null; // as the server last described it
let room = { rubric: [], answers: [], comments: [] }; // the rubric and the class
let visited = [];
let isMoving = false; // While so, a key must mark neither the old answer nor the unseen new one.
let failure = "";
const saver = new Saver(update, showSaving);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Leaves a list alone unless it has changed, since a click or an open menu may be on it. */
function fill(id, basis, children) {
  const text = JSON.stringify(basis);
  if ($(id).basis !== text) $(id).replaceChildren(...children());
  $(id).basis = text;
}

function rubricScore(items) {
  const points = room.rubric.filter((item) => items.includes(item.id)).map((item) => item.points);
  const sum = points.reduce((a, b) => a + b, room.counts_down ? question.out_of : 0);
  return Math.min(Math.max(sum, 0), question.out_of);
}

/** The mark and comment as the marker has them, saved or not. */
function verdict() {
  const { mark, comment = answer.comment } = saver.unsaved ?? {};
  if (mark === undefined) return { items: answer.items, score: answer.score, comment };
  return { items: mark?.items ?? [], score: mark && (mark.score ?? rubricScore(mark.items)), comment };
}

// Showing

function update(reply) {
  room = reply;
  const state = reply.state;
  // A new text must be read before it is marked, so its version is not taken over in passing.
  if (state && state.id === answer?.id) {
    Object.assign(answer, state.text === answer.text ? state : { is_replaced: true });
  }
  question.left = room.answers.filter((each) => !each.marked).length;
  showVerdict();
  showClass();
}

function showSaving() {
  const { problem, unsaved, isConflict } = saver;
  $("saved").textContent = problem ? "Not saved" : unsaved ? "Saving…" : "Saved";
  $("trouble").hidden = !problem && !failure;
  const then = isConflict ? "" : " Your change is kept in this tab, which keeps trying.";
  $("trouble-text").textContent = problem ? `Not saved. ${problem}${then}` : failure;
  $("retry").hidden = !problem || isConflict;
  $("discard").hidden = !problem;
}

function showQuestion() {
  for (const part of ["statement", "model", "advice"]) $(part).innerHTML = question[part];
  $("guide").hidden = !question.model && !question.advice;
  $("guide").firstElementChild.textContent = question.model ? "Model answer" : "Mark scheme";
  $("out-of").textContent = figure(question.out_of);
}

function showAnswer(ungraded) {
  $("script").hidden = !answer;
  $("done").hidden = Boolean(answer);
  $("script").dataset.answer = answer?.id ?? "";
  const place = new URLSearchParams({ question: question.cell, answer: answer?.id ?? "" });
  history.replaceState(null, "", `?course=${encodeURIComponent(course)}#${place}`);
  if (!answer) return showDone(ungraded);
  $("number").textContent = `Answer ${answer.number}`;
  $("who").textContent = "Show who";
  $("answer").innerHTML = answer.html || '<p class="soft">Nothing was written.</p>';
  Object.assign($("more"), { open: false, hidden: !answer.has_more });
  $("rest").replaceChildren();
  scrollTo(0, 0);
}

function showDone(ungraded) {
  const waiting = room.answers.filter((each) => !each.marked);
  const others = [...new Set(waiting.map((each) => each.other).filter(Boolean))];
  const lines = [waiting.length ? "No answer is free." : "Every answer to this question is marked."];
  if (others.length) lines.push(`The rest are with: ${others.join(", ")}.`);
  if (ungraded) lines.push(`${plural(ungraded, "submission")} cannot be marked yet. rlcourse grade says why, or grades them.`);
  if (nextQuestion()) lines.push(`Press N for ${nextQuestion().name}.`);
  $("done").textContent = lines.join(" ");
}

function warning() {
  if (answer.is_replaced) return "The student has handed in again. Reload to read the new answer.";
  if (!answer.is_current) return "The student has handed in again. Run rlcourse grade, then reload.";
  if (answer.other) return `${answer.other} has this answer.`;
  return answer.is_stale ? "This mark is stale: the answer or its points have changed since." : "";
}

const canMark = () => answer && answer.is_current && !answer.is_replaced && !answer.other;

function showVerdict() {
  const { items, score, comment } = answer ? verdict() : { items: [], score: null, comment: "" };
  $("verdict").disabled = !canMark();
  fill("items", room.rubric.map((item) => [item.id, item.html, item.points]), () =>
    room.rubric.map((item, n) =>
      element("button", { className: "item", onclick: () => toggle(n) },
        n < 9 ? element("kbd", {}, n + 1) : "",
        element("span", { innerHTML: item.html }),
        element("b", {}, signed(item.points)))));
  room.rubric.forEach((item, n) => ($("items").children[n].ariaPressed = items.includes(item.id)));
  const isByHand = score !== null && figure(score) !== figure(rubricScore(items));
  $("none").hidden = !room.rubric.length;
  $("none").ariaPressed = score !== null && !items.length && !isByHand;
  $("none-text").textContent = room.counts_down ? "Nothing to take off" : "None of these";
  if (document.activeElement !== $("score")) $("score").value = score === null ? "" : figure(score);
  if ($("comment").value !== comment) $("comment").value = comment;
  $("how").textContent = !answer ? "" : [
    score === null && (answer.is_blank ? "blank, so it has 0" : "not marked"),
    isByHand && room.rubric.length && `set by hand; the rubric gives ${figure(rubricScore(items))}`,
    answer.extra_credit && `and ${figure(answer.extra_credit)} of extra credit`,
    score !== null && answer.marker && `marked by ${answer.marker}`,
  ].filter(Boolean).join(", ");
  $("preview").hidden = !/[$\\*_`]/.test(comment);
  $("preview").innerHTML = answer?.preview ?? "";
  const usual = room.comments.filter((text) => text !== comment);
  $("usual").hidden = !usual.length;
  fill("usual", usual, () => [
    new Option("Add a comment that was used before…", ""),
    ...usual.map((text) => new Option(text.slice(0, 90), text)),
  ]);
  if (!answer) return;
  $("warning-text").textContent = warning();
  $("warning").hidden = !warning();
  $("take").hidden = !answer.other;
  $("keep").hidden = !answer.is_stale || !canMark();
}

function listed() {
  const wanted = $("filter").value;
  const fits = (each) => (wanted === "unmarked" ? !each.marked : each.items.includes(wanted));
  return room.answers.filter((each) => !wanted || fits(each) || each.id === answer?.id);
}

function showClass() {
  $("progress").textContent = `${room.answers.length - question.left} of ${room.answers.length} marked`;
  const names = questions.map((each) => `${each.name} (${each.left || "none"} left)`);
  fill("questions", names, () => names.map((name) => new Option(name)));
  $("questions").selectedIndex = questions.indexOf(question);
  const wanted = $("filter").value;
  fill("filter", room.rubric.map((item) => [item.id, item.given]), () => [
    new Option("All answers", ""),
    new Option("Not marked", "unmarked", false, wanted === "unmarked"),
    ...room.rubric.map((item, n) =>
      new Option(`With item ${n + 1} (${item.given})`, item.id, false, wanted === item.id)),
  ]);
  const numbers = new Map(room.answers.map((each, n) => [each.id, n + 1]));
  const shown = listed();
  fill("answers", shown.map((each) => each.id), () =>
    shown.map((each) => element("button", { tabIndex: -1, onclick: () => open(each.id) })));
  shown.forEach((each, n) => Object.assign($("answers").children[n], {
    textContent: each.marked ? figure(each.score) : "",
    className: `${each.marked ? "marked" : ""} ${each.other ? "taken" : ""}`,
    title: `Answer ${numbers.get(each.id)}${each.other ? `, with ${each.other}` : ""}`,
    ariaCurrent: each.id === answer?.id,
  }));
}

function showEditor() {
  $("editable").replaceChildren(...room.rubric.map((item) => {
    const points = element("input", { type: "number", step: "any", value: item.points, ariaLabel: "Points" });
    points.onchange = () => points.value && editRubric({ item: item.id, points: points.valueAsNumber });
    const differs = item.in_source !== null && item.in_source !== item.points;
    const note = `Given to ${item.given}.${differs ? ` The source says ${figure(item.in_source)}.` : ""}`;
    const remove = () =>
      (!item.given || confirm(`Take this item from ${plural(item.given, "answer")}?`)) && editRubric({ item: item.id });
    return element("div", {}, points,
      element("span", { innerHTML: item.html }, element("small", { className: "soft" }, note)),
      item.in_source === null ? element("button", { onclick: remove }, "Remove") : "");
  }));
}

function notify(text) {
  Object.assign($("notice"), { textContent: text, hidden: !text });
}

// Marking

const here = () => ({ question: question.cell, answer: answer?.id });

function change(fields) {
  if (isMoving || !canMark()) return;
  saver.change({ ...here(), text: answer.text, version: answer.version }, fields);
  showVerdict();
}

function toggle(n) {
  const id = room.rubric[n]?.id;
  if (!id || !answer) return;
  const had = verdict().items;
  const items = had.includes(id) ? had.filter((other) => other !== id) : [...had, id];
  change({ mark: items.length ? { items, score: null } : null }); // A 0 takes a key of its own.
}

function typeScore() {
  const text = $("score").value.trim().replace(",", ".");
  const score = Number(text);
  const isValid = score >= 0 && score <= question.out_of;
  $("score").setCustomValidity(isValid || text === "." ? "" : `Type a mark from 0 to ${figure(question.out_of)}.`);
  $("score").reportValidity();
  // Of "15" out of 10, the "1" must not stay behind as the mark.
  change({ mark: text && isValid ? { items: $("score").items, score } : null });
}

function keepMark() {
  if (answer?.is_stale) change({ mark: { items: answer.items, score: answer.score ?? 0 } });
}

async function editRubric(fields) {
  try {
    if (!(await saver.flush())) throw new Error(saver.problem);
    const reply = await ask("rubric", { ...here(), ...fields });
    update(reply);
    $("edited").textContent = `Saved. ${plural(reply.marked_again, "mark")} changed.`;
    if (fields.words) $("adding").reset();
  } catch (error) {
    $("edited").textContent = `Not saved. ${error.message}`;
  }
  showEditor();
}

// Moving

/** Nothing moves on until the present answer is saved. Resolves to whether it moved. */
async function move(action, request, to = question) {
  if (isMoving || !$("score").reportValidity()) return false;
  document.activeElement.blur();
  isMoving = true;
  try {
    const isStaying = action === "open" && request.answer === saver.unsaved?.answer;
    if (!isStaying && !(await saver.flush())) return false;
    const reply = await ask(action, { question: to.cell, ...request });
    if (answer && !request.isBack) visited.push([question, answer.id]);
    if (to !== question || !$("out-of").textContent) {
      question = to;
      showQuestion();
    }
    [answer, failure] = [reply.answer, ""];
    update(reply);
    showAnswer(reply.ungraded);
    notify("");
    return true;
  } catch (error) {
    failure = error.message;
    return false;
  } finally {
    isMoving = false;
    $("questions").selectedIndex = questions.indexOf(question);
    showSaving();
  }
}

function nextQuestion() {
  const n = questions.indexOf(question);
  return [...questions.slice(n + 1), ...questions.slice(0, n)].find((each) => each.left);
}

const open = (id, more) => move("open", { answer: id, ...more });
const next = () => (answer ? move("next", here()) : move("next", {}, nextQuestion() ?? question));

async function back() {
  const [to, id] = visited.at(-1) ?? [];
  if (id && (await move("open", { answer: id, isBack: true }, to))) visited.pop();
}

function step(by) {
  const shown = listed();
  const n = shown.findIndex((each) => each.id === answer?.id);
  const to = n < 0 ? shown.at(Math.min(by, 0)) : shown[n + by];
  if (to) open(to.id);
}

async function discard() {
  const words = saver.unsaved?.comment;
  saver.drop();
  await (answer ? open(answer.id, { isBack: true }) : move("next", {}));
  if (words) notify(`The comment that you dropped: ${words}`);
}

async function stay() {
  if (isMoving || saver.unsaved || !question) return;
  const asked = question;
  const reply = await ask("stay", here()).catch(() => null); // A save would report the trouble.
  if (reply && asked === question) update(reply);
}

// Keys and buttons

function focus(id) {
  if (isMoving) return;
  $(id).focus();
  if (id === "score") $(id).select();
}

const KEYS = {
  n: next,
  b: back,
  k: keepMark,
  u: () => change({ mark: null }),
  c: () => focus("comment"),
  m: () => focus("score"),
  arrowleft: () => step(-1),
  arrowright: () => step(1),
};

function onKey(event) {
  const { key, target } = event;
  if ($("editor").open || event.isComposing || !question) return;
  const isTyping = target.matches("input, textarea, select");
  const isSubmit = target === $("score") || (target === $("comment") && (event.ctrlKey || event.metaKey));
  // On some keyboards the digits' keys give other signs unless Shift is held.
  const digit = /^\d$/.test(key) ? key : /^Digit(\d)$/.exec(event.code)?.[1];
  if (key === "Enter" && isSubmit) next();
  else if (isTyping && (key === "Escape" || (key === "Enter" && target === $("marker")))) target.blur();
  else if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  else if (digit && !room.rubric.length) return focus("score"); // The digit lands in the box.
  else if (event.repeat && !key.startsWith("Arrow")) return;
  else if (digit === "0") $("none").click();
  else if (digit) toggle(digit - 1);
  else if (Object.hasOwn(KEYS, key.toLowerCase())) KEYS[key.toLowerCase()]();
  else return;
  event.preventDefault();
}

function listen() {
  addEventListener("keydown", onKey);
  setInterval(stay, STAY_MS);
  const clicks = {
    next, back, discard,
    keep: keepMark,
    none: () => change({ mark: { items: [], score: null } }),
    take: () => open(answer.id, { take: true, isBack: true }).then(() => saver.flush()),
    who: () => ($("who").textContent = answer.who),
    retry: () => saver.flush(),
    edit: () => { showEditor(); $("edited").textContent = ""; $("editor").showModal(); },
    close: () => $("editor").close(),
  };
  for (const [id, action] of Object.entries(clicks)) $(id).onclick = action;
  $("score").onfocus = () => ($("score").items = verdict().items);
  $("score").oninput = typeScore;
  $("score").onblur = () => { $("score").setCustomValidity(""); setTimeout(showVerdict); };
  $("comment").oninput = () => change({ comment: $("comment").value });
  $("usual").onchange = ({ target }) => {
    change({ comment: [verdict().comment, target.value].filter(Boolean).join("\n\n") });
    target.value = "";
    target.blur();
  };
  $("questions").onchange = ({ target }) => move("next", {}, questions[target.selectedIndex]);
  $("filter").onchange = ({ target }) => { showClass(); target.blur(); };
  $("marker").value = localStorage.getItem("rlcourse marker") ?? "";
  $("marker").oninput = ({ target }) => localStorage.setItem("rlcourse marker", target.value.trim());
  $("marker").onchange = stay;
  $("adding").onsubmit = (event) => {
    event.preventDefault();
    editRubric({ words: $("new-words").value, points: $("new-points").valueAsNumber });
  };
  $("more").ontoggle = async () => {
    if (!$("more").open) return;
    const asked = answer;
    const reply = await ask("rest", here()).catch((error) => notify(error.message));
    if (reply && asked === answer) $("rest").innerHTML = reply.rest;
  };
}

async function start() {
  const place = saver.unsaved ?? Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const reply = await ask("start", {});
  questions = reply.questions;
  if (!questions.length) return notify("This assignment has nothing that is marked by hand.");
  $("seen").textContent = `Students see this${reply.shows_rubric ? " and the rubric" : ", but not the rubric"}.`;
  const first = questions.find((each) => each.left) ?? questions[0];
  question = questions.find((each) => each.cell === place.question) ?? first;
  listen();
  const isBack = place.answer && (await open(place.answer));
  if (saver.unsaved) await saver.flush();
  else if (!isBack || answer.other) await move("next", here());
  if (reply.marked_again) notify(`The source's mark scheme was edited, which changed ${plural(reply.marked_again, "mark")}.`);
}

start().catch((error) => {
  failure = error.message;
  showSaving();
});
