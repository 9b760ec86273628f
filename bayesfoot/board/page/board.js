// The page draws and edits a scene. Every number on it comes from the server.

const $ = id => document.getElementById(id);
const FASTEST = { ball: 35, player: 11 }; // m/s
const REACH = 3; // m within which a press takes hold
const NUDGES = { ArrowLeft: [-0.5, 0], ArrowRight: [0.5, 0], ArrowUp: [0, 0.5], ArrowDown: [0, -0.5] };
let scene, pieces, history, picked, target, options;
let edits = 0; // an answer is current only if this hasn't changed since it was asked for
let isAsking = false;

const percent = p => (p < 0.005 ? "<1%" : p > 0.995 ? ">99%" : `${Math.round(100 * p)}%`);
const hundredths = x => (100 * x).toFixed(1).replace("-", "−");
const signed = x => (x < 0 ? "" : "+") + hundredths(x);
const ends = (one, name, format) => `${format(one[`${name}_low`])} to ${format(one[`${name}_high`])}`;
const within = (one, name, format) => `${format(one[name])} (${ends(one, name, format)})`;
const seconds = piece => (piece.role === "ball" ? 0.5 : 1); // of travel that an arrow shows
const isEdited = () => JSON.stringify(pieces) !== JSON.stringify(scene.pieces);

// Names are only ever set as text, never as markup.
function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

// An arrow starts beyond its disc, so that even a standing player's can be taken hold of.
function tip(piece) {
  const [angle, length] = [Math.atan2(piece.vy, piece.vx), 1.6 + Math.hypot(piece.vx, piece.vy) * seconds(piece)];
  return { x: piece.x + length * Math.cos(angle), y: piece.y + length * Math.sin(angle) };
}

function emptied(id) {
  $(id).replaceChildren();
  return $(id);
}

function say(message, isFault = false) {
  $("status").textContent = message;
  $("status").classList.toggle("alarm", isFault);
}

async function ask(name, question = { number: scene.number, pieces }) {
  const isSlow = setTimeout(say, 1500, "Working… The first time, compiling the physics takes a minute.");
  const response = await fetch(name, { method: "POST", body: JSON.stringify(question) }).catch(() => null);
  clearTimeout(isSlow);
  if (!response) throw Error("The board's server has stopped. Run `bayesfoot board` again, and open the address that it prints.");
  if (!response.ok) throw Error(await response.text());
  if (!$("status").matches(".alarm")) say("");
  return name === "table" || name === "picture" ? response.blob() : response.json();
}

// One question at a time, and always about the newest scene. The options come first.
async function renew() {
  edits += 1;
  document.body.classList.add("stale", "late");
  draw();
  if (isAsking) return;
  isAsking = true;
  for (let asked; asked !== edits; ) {
    asked = edits;
    try {
      options = await ask("options");
      say("");
      draw();
      if (asked !== edits) continue;
      document.body.classList.remove("stale", "broken");
      drawControl($("control").checked && (await ask("control")));
      const played = await ask("played");
      const change = () => (isEdited() ? `, a change of ${within(played, "change", signed)} points` : "");
      $("played").textContent = "p" in played ? `The pass as it was played: ${within(played, "p", percent)}${change()}.` : "";
      if (asked === edits) document.body.classList.remove("late");
    } catch (error) {
      say(error.message, true);
      document.body.classList.add("broken");
    }
  }
  isAsking = false;
}

async function open(number) {
  scene = await ask("scene", { number });
  [pieces, history, picked, target, options] = [structuredClone(scene.pieces), [], null, null, []];
  $("title").textContent = `The passes open to ${scene.passer}`;
  $("about").textContent = [scene.clock, `match ${scene.match}`, `pass ${scene.pass}`].filter(Boolean).join(" · ");
  $("level").textContent = percent(scene.interval);
  $("passes").hidden = scene.passes < 2;
  $("previous").disabled = scene.number === 0;
  $("next").disabled = scene.number === scene.passes - 1;
  emptied("found");
  drawPitch(...scene.pitch);
  renew();
}

function drawPitch(length, width) {
  const box = (parent, x, depth, span) => add(parent, "rect", { x, y: -span / 2, width: depth, height: span });
  $("pitch").setAttribute("viewBox", `${-length / 2 - 4} ${-width / 2 - 4} ${length + 8} ${width + 8}`);
  box(emptied("grass"), -length / 2 - 4, length + 8, width + 8);
  const lines = emptied("lines");
  for (const [depth, span] of [[length / 2, width], [16.5, 40.32], [5.5, 18.32]]) {
    box(lines, -length / 2, depth, span);
    box(lines, length / 2 - depth, depth, span);
  }
  for (const x of [-length / 2 - 1.5, length / 2]) box(lines, x, 1.5, 7.32);
  add(lines, "circle", { r: 9.15 });
}

function drawControl(map) {
  $("map").removeAttribute("href");
  if (!map) return;
  const [width, height] = map.extent;
  const canvas = Object.assign(document.createElement("canvas"), { width: map.cells[0].length, height: map.cells.length });
  const pen = canvas.getContext("2d");
  map.cells.toReversed().forEach((row, y) => row.forEach((share, x) => {
    pen.fillStyle = `rgb(${share > 50 ? "31 95 168" : "217 100 30"} / ${share < 0 ? 0 : Math.abs(share - 50) / 140})`;
    pen.fillRect(x, y, 1, 1);
  }));
  const look = { href: canvas.toDataURL(), x: -width / 2, y: -height / 2, width, height };
  for (const [name, value] of Object.entries(look)) $("map").setAttribute(name, value);
}

function draw() {
  const hadFocus = $("pieces").contains(document.activeElement);
  const [layer, lanes, labels] = ["pieces", "lanes", "labels"].map(emptied);
  const chosen = options.find(one => one.player === target) ?? options.toSorted((a, b) => b.p_choice - a.p_choice)[0];
  target = chosen?.player ?? target;
  pieces.forEach((piece, index) => {
    const { role, player, x, y, vx, vy } = piece;
    const look = { class: `${role} ${index === picked ? "picked" : ""}`, transform: `translate(${x} ${-y})` };
    const group = add(layer, "g", { ...look, tabindex: 0, "data-index": index, "aria-label": `${role} ${player ?? ""}` });
    if (vx !== null) {
      const [cx, cy] = [tip(piece).x - x, y - tip(piece).y];
      add(group, "line", { x2: cx, y2: cy });
      add(group, "circle", { class: "run", cx, cy, r: 0.45 });
    }
    add(group, "circle", { class: "body", r: role === "ball" ? 0.7 : 1.15 });
    add(group, "title", {}, player ?? "The ball");
    if (role !== "opponent" || index === picked || player === chosen?.winner) add(labels, "text", { x, y: 3 - y }, player);
    if (index === picked && hadFocus) group.focus({ preventScroll: true });
    const option = role === "teammate" && options.find(one => one.player === player);
    if (!option) return;
    const chance = add(labels, "text", { class: "answer", x, y: -1.9 - y }, percent(option.p));
    const range = option.p > 0.995 ? "" : ` ${Math.round(100 * option.p_low)}–${Math.round(100 * option.p_high)}`;
    add(chance, "tspan", {}, range + (option.offside ? " offside" : ""));
    const stroke = { "stroke-width": option === chosen ? 0.45 : 0.15, opacity: option === chosen ? 1 : option.p / 2 };
    add(lanes, "line", { x1: pieces[0].x, y1: -pieces[0].y, x2: x, y2: -y, ...stroke });
  });
  $("undo").disabled = !history.length;
  $("reset").disabled = !isEdited();
  $("remove").disabled = !["teammate", "opponent"].includes(pieces[picked]?.role);
  drawAnswer(chosen);
}

function drawAnswer(chosen) {
  const [shape, facts, rows] = ["shape", "facts", "options"].map(emptied);
  $("chosen").textContent = chosen ? `A pass to ${chosen.player}${chosen.offside ? ", who is offside" : ""}` : "";
  $("chance").textContent = chosen ? within(chosen, "p", percent) : "";
  if (!chosen) return;
  const tallest = Math.max(...chosen.shape, ...chosen.real_shape);
  for (const [kind, counts] of [["real", chosen.real_shape], ["now", chosen.shape]]) {
    counts.forEach((count, x) => add(shape, "rect", { class: kind, x, y: 10 - (9 * count) / tallest, width: 0.85, height: 10 }));
  }
  const told = {
    Change: isEdited() && "change" in chosen && `${within(chosen, "change", signed)} points`,
    Value: `${within(chosen, "value", hundredths)} goals in 100`,
    "Lost to": `${chosen.winner ?? "out of play"} most often (${percent(chosen.p_winner)})`,
    Caution: !chosen.tried && !chosen.offside && "Players seldom try it, so trust it less.",
  };
  for (const [name, fact] of Object.entries(told).filter(([, fact]) => fact)) {
    add(facts, "dt", {}, name);
    add(facts, "dd", {}, fact);
  }
  for (const option of options) {
    const row = add(rows, "tr", { class: option === chosen ? "picked" : "" });
    add(row, "th", {}, option.player + (option.offside ? " (offside)" : ""));
    add(row, "td", {}, percent(option.p));
    add(add(row, "td"), "small", {}, ends(option, "p", percent));
    row.onclick = () => pick(pieces.findIndex(one => one.role === "teammate" && one.player === option.player));
  }
}

function pick(index) {
  if (index < 0) return; // a row that is out of date
  picked = index;
  if (pieces[index].role === "teammate") target = pieces[index].player;
  draw();
}

function edit(change) {
  history.push(structuredClone(pieces));
  change();
  renew();
}

// Moves a piece, or the end of its arrow, from where it was in `before`. The ball goes with the passer.
function shift(before, isRun, dx, dy) {
  const [piece, was] = [pieces[picked], before[picked]];
  const round = x => Math.round(100 * x) / 100;
  if (isRun && was.vx !== null) {
    const [vx, vy] = [was.vx + dx / seconds(was), was.vy + dy / seconds(was)];
    const slower = Math.min(1, FASTEST[was.role === "ball" ? "ball" : "player"] / Math.hypot(vx, vy));
    [piece.vx, piece.vy] = [round(vx * slower), round(vy * slower)];
  } else if (!isRun) {
    const inView = (x, size) => round(Math.max(-size / 2 - 3, Math.min(size / 2 + 3, x)));
    for (const index of was.role === "passer" ? [0, picked] : [picked]) {
      pieces[index].x = inView(before[index].x + dx, scene.pitch[0]);
      pieces[index].y = inView(before[index].y + dy, scene.pitch[1]);
    }
  }
}

$("pitch").onpointerdown = down => {
  const place = event => new DOMPoint(event.clientX, event.clientY).matrixTransform($("pitch").getScreenCTM().inverse());
  const [start, before] = [place(down), structuredClone(pieces)];
  // The nearest disc or arrow is meant, since they overlap and a finger is blunt. The passer wins a tie.
  const gap = handle => Math.hypot(handle.x - start.x, handle.y + start.y) + (handle.role === "ball" ? 0.2 : 0);
  const runs = pieces.map((piece, index) => ({ ...tip(piece), index, isRun: true })).filter(run => pieces[run.index].vx !== null);
  const [nearest] = [...pieces.map((piece, index) => ({ ...piece, index })), ...runs].sort((a, b) => gap(a) - gap(b));
  if (gap(nearest) > REACH) return;
  $("pitch").setPointerCapture(down.pointerId);
  down.preventDefault(); // or the focus would choose whichever disc is on top
  document.activeElement.blur();
  pick(nearest.index);
  $("pitch").onpointermove = move => {
    if (picked !== nearest.index) return; // it was removed meanwhile
    if (history.at(-1) !== before) history.push(before);
    shift(before, nearest.isRun, place(move).x - start.x, start.y - place(move).y);
    renew();
  };
};
$("pitch").onlostpointercapture = event => event.target === $("pitch") && ($("pitch").onpointermove = null);
document.addEventListener("focusin", ({ target: { dataset } }) => dataset.index && Number(dataset.index) !== picked && pick(Number(dataset.index)));

document.onkeydown = event => {
  if (event.target === $("find")) return;
  if (event.key === "z" && (event.ctrlKey || event.metaKey)) $("undo").click();
  if (event.key === "Delete") $("remove").click();
  if (!(event.key in NUDGES) || picked === null) return;
  event.preventDefault();
  edit(() => shift(history.at(-1), event.shiftKey, ...NUDGES[event.key]));
};

for (const role of ["teammate", "opponent"]) {
  $(role).onclick = () => edit(() => {
    let count = 1;
    while (pieces.some(one => one.player === `New ${count}`)) count += 1;
    const atRest = pieces[1].vx === null ? null : 0;
    picked = pieces.push({ row: null, role, player: `New ${count}`, x: 4 * count - 4, y: 0, vx: atRest, vy: atRest }) - 1;
  });
}
$("remove").onclick = () => edit(() => ([pieces, picked] = [pieces.toSpliced(picked, 1), null]));
$("reset").onclick = () => edit(() => ([pieces, picked] = [structuredClone(scene.pieces), null]));
$("undo").onclick = () => {
  pieces = history.pop();
  picked = picked < pieces.length ? picked : null;
  renew();
};
$("control").onchange = renew;
$("previous").onclick = () => open(scene.number - 1);
$("next").onclick = () => open(scene.number + 1);
$("find").oninput = async () => {
  const words = $("find").value.trim();
  const found = words ? await ask("find", { words }) : [];
  if (words !== $("find").value.trim()) return;
  const list = emptied("found");
  for (const one of found) add(list, "button", {}, `${one.clock} ${one.passer} · pass ${one.pass}`).onclick = () => open(one.number);
  if (words && !found.length) add(list, "button", { disabled: "" }, "No pass fits that.");
};
for (const [name, download] of [["table", "scene.csv"], ["picture", "scene.png"]]) {
  $(name).onclick = async () => Object.assign(document.createElement("a"), { href: URL.createObjectURL(await ask(name)), download }).click();
}

window.onunhandledrejection = event => say(event.reason.message, true);
open(null);
