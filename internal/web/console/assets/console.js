// Local times, countdowns and live updates. Every page also works without it.
"use strict";

const REFRESH_MS = 2000;
const LINGER_MS = 6000; // how long a row that has left the list still shows why
const MAX_ROWS = 100; // for a list that grows while the pointer rests on it
const NOTICE_MS = 10000;
const RECOUNT_MS = 5000;
const IDS_PER_FETCH = 15; // keeps a URL within what proxies accept

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const pad = (n) => String(n).padStart(2, "0");

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// The viewer's clock may be wrong, so it only measures the time since the server last spoke.
let clockOffset = Number(document.body.dataset.now) - performance.now();
const serverNow = () => clockOffset + performance.now();

function tick(root) {
  for (const element of all("[data-until]", root)) {
    const left = Math.ceil((element.dataset.until - serverNow()) / 1000);
    const s = Math.abs(left);
    const days = Math.floor(s / 86400), hours = Math.floor(s / 3600) % 24;
    let text = `${pad(Math.floor(s / 60) % 60)}:${pad(s % 60)}`;
    if (days || hours) text = `${hours}:${text}`;
    if (days) text = `${element.dataset.days.replace("{0}", days)} ${text}`;
    setText(element, left < 0 ? `−${text}` : text);
    element.classList.toggle("soon", left < 60);
  }
}

function localize(root) {
  for (const element of all("time", root)) {
    const t = new Date(element.dateTime);
    const clock = `${pad(t.getHours())}:${pad(t.getMinutes())}`;
    const date = `${t.getFullYear()}-${pad(t.getMonth() + 1)}-${pad(t.getDate())}`;
    let text = element.dataset.style === "clock" ? clock : `${date} ${clock}:${pad(t.getSeconds())}`;
    // These sentences get pasted to buyers, away from the footer that names the zone.
    if (element.closest("#story > :first-child")) text += ` ${utcOffset(t)}`;
    setText(element, text);
  }
  for (const element of all("[data-server]", root)) setText(element, new URL("..", location.href).href.slice(0, -1));
  tick(root);
}

function utcOffset(date) {
  const east = -date.getTimezoneOffset(), minutes = Math.abs(east);
  if (!east) return "UTC";
  return `UTC${east < 0 ? "−" : "+"}${Math.floor(minutes / 60)}${minutes % 60 ? `:${pad(minutes % 60)}` : ""}`;
}

const keyOf = (node) => node.dataset?.key ?? node.getAttribute?.("id") ?? "";

// morph changes only what differs, so focus, ticks, selected text and open details stay.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.hasAttribute("data-keep")) return;
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && name !== "style" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old.nodeName === "TBODY" && isInUse(old)) return morphInPlace(old, fresh);
  const unused = [...old.childNodes];
  const children = [...fresh.childNodes].map((child) => {
    const i = unused.findIndex((node) => node.nodeName === child.nodeName && keyOf(node) === keyOf(child));
    if (i < 0) return child;
    const [match] = unused.splice(i, 1);
    morph(match, child);
    return match;
  });
  for (const node of unused) node.remove();
  children.forEach((child, i) => {
    if (old.childNodes[i] !== child) old.insertBefore(child, old.childNodes[i] ?? null);
  });
}

// On a touch screen :hover stays wherever the last tap was, so there it counts only for a moment.
let touchedAt = null;
for (const type of ["pointerdown", "pointermove"]) {
  document.addEventListener(type, ({ pointerType }) => (touchedAt = pointerType === "touch" ? performance.now() : null));
}
const isPointing = () => touchedAt === null || performance.now() - touchedAt < LINGER_MS;
const isInUse = (rows) => isPointing() && rows.matches(":hover");

// morphInPlace moves no row: one that has left is dimmed, and a new one goes to the end.
function morphInPlace(old, fresh) {
  const arrivals = [...fresh.rows];
  for (const row of old.rows) {
    const i = arrivals.findIndex((arrival) => keyOf(arrival) === keyOf(row));
    if (i < 0) row.classList.add("left");
    else morph(row, arrivals.splice(i, 1)[0]);
  }
  old.append(...arrivals.slice(0, Math.max(0, MAX_ROWS - old.rows.length)));
}

async function fetchPage(url, options) {
  const response = await fetch(url, { headers: { "X-Refresh": "1" }, signal: AbortSignal.timeout(15000), ...options });
  // The session has ended, this page of a list is empty now, or what the page showed has been deleted.
  // Only a live page is loaded again, as another may hold what someone has typed.
  if ((response.redirected || response.status === 404) && "live" in document.body.dataset) location.reload();
  if (!response.ok || response.redirected) throw new Error(`HTTP ${response.status}`);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// fetchRows gets the rows of orders that this page of Closures does not list.
async function fetchRows(ids) {
  const rows = [];
  for (let i = 0; i < ids.length; i += IDS_PER_FETCH) {
    const answer = await fetchPage(`closure-rows?${new URLSearchParams(ids.slice(i, i + IDS_PER_FETCH).map((id) => ["id", id]))}`);
    rows.push(...all("#closing > tr", answer));
  }
  for (const row of rows) row.classList.add("left");
  return rows;
}

const leftAt = new WeakMap();

// keepLeavers puts rows that have left the list back, as they now are: for a
// moment, or for as long as they are ticked, focused or near the pointer.
// It also adds the ticked orders that are on other pages, so that no tick is lost or hidden.
async function keepLeavers(page) {
  const list = document.getElementById("closing"), fresh = page.getElementById("closing");
  if (!list || !fresh) return;
  const listed = new Set([...fresh.rows].map(keyOf));
  const leavers = [...list.rows].filter((row) => {
    if (listed.has(keyOf(row))) {
      leftAt.delete(row);
      return false;
    }
    if (isInUse(list) || row.matches(":focus-within, :has(:checked)")) return true;
    if (!leftAt.has(row)) leftAt.set(row, performance.now());
    return performance.now() - leftAt.get(row) < LINGER_MS && row.sectionRowIndex < 2 * fresh.rows.length + IDS_PER_FETCH;
  });
  const places = new Map(leavers.map((row) => [keyOf(row), row.sectionRowIndex]));
  const unshown = [...picked].filter((id) => !listed.has(id) && !places.has(id));
  for (const row of await fetchRows([...places.keys(), ...unshown])) fresh.insertBefore(row, fresh.rows[places.get(keyOf(row))] ?? null);
  for (const id of unshown) if (!all("input", fresh).some((box) => box.value === id)) picked.delete(id); // It has been deleted.
}

// keepAt makes up for a banner that has come or gone above a row.
function keepAt(row, top) {
  const main = document.getElementById("main"), moved = () => row.getBoundingClientRect().top - top;
  if (!moved()) return;
  main.style.marginBottom = `${Math.max(0, moved()) + innerHeight}px`; // room to scroll
  scrollBy(0, moved());
  main.style.marginTop = `${parseFloat(main.style.marginTop || 0) - moved()}px`;
}

const dropNotice = () => document.getElementById("notice")?.remove();

function dropUntrueNotice(page) {
  if (!document.getElementById("paused") !== !page.getElementById("paused")) dropNotice();
}

async function refresh() {
  const page = await fetchPage(location.href);
  clockOffset = Number(page.body.dataset.now) - performance.now();
  await keepLeavers(page);
  localize(page);
  const focused = document.activeElement, pointedAt = isPointing() ? document.querySelector("tbody tr:hover") : null, top = pointedAt?.getBoundingClientRect().top;
  dropUntrueNotice(page);
  for (const region of all("[data-refresh]")) morph(region, page.getElementById(region.id));
  if (pointedAt?.isConnected) keepAt(pointedAt, top);
  else document.getElementById("main").removeAttribute("style");
  if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
  document.title = page.title;
  showSelection();
  return "live" in page.body.dataset;
}

async function keepFresh() {
  let live = true;
  if (!document.hidden) {
    let stale = false;
    try {
      live = await refresh();
    } catch {
      stale = true;
    }
    document.getElementById("stale").hidden = !stale;
    document.body.classList.toggle("stale", stale);
  }
  if (live) setTimeout(keepFresh, REFRESH_MS);
}

// A page that is not live must still show that a colleague has paused, or resumed.
async function watchBanners(banners) {
  const page = document.hidden ? null : await fetchPage(banners.dataset.source).catch(() => null);
  if (page) {
    localize(page);
    dropUntrueNotice(page);
    morph(banners, page.getElementById("banners"));
  }
  setTimeout(watchBanners, RECOUNT_MS, banners);
}

// The selection is kept by id, for this tab, over all the pages of a list, and to its question and back.
const listKey = `picked ${new URLSearchParams(location.search).get("state")}`;
// The sign-in page and error pages have a form or a complaint too, and so keep it.
if (document.querySelector("#notice, #report") || !document.querySelector("#closing, #confirm, .sign-in, .complaint")) sessionStorage.clear();
const picked = new Set(document.getElementById("picked") ? JSON.parse(sessionStorage.getItem(listKey)) : []);

function showSelection() {
  const label = document.getElementById("picked");
  if (!label) return;
  const boxes = all("#closing input"), listed = all("#closing > :not(.left) input");
  for (const box of boxes) box.checked = picked.has(box.value);
  const count = picked.size, tooMany = count > label.dataset.most;
  setText(label, count ? label.dataset[tooMany ? "tooMany" : "text"].replace("{0}", count) : "");
  label.classList.toggle("too-many", tooMany);
  // The form sends only the rows that are there.
  for (const button of all("[data-bulk]")) button.disabled = !count || tooMany || count > all("#closing :checked").length;
  const master = document.getElementById("pick-all");
  master.checked = listed.length > 0 && listed.every((box) => box.checked);
  master.indeterminate = count > 0 && !master.checked;
}

document.addEventListener("change", ({ target }) => {
  if (!target.closest("table:has(#closing)")) return;
  const isAll = target.id === "pick-all";
  if (target.checked) for (const box of isAll ? all("#closing > :not(.left) input") : [target]) picked.add(box.value);
  else if (isAll) picked.clear();
  else picked.delete(target.value);
  sessionStorage.setItem(listKey, JSON.stringify([...picked]));
  showSelection();
});

// The second click of a double click would send a form again, or press what the next page has in that place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button, a")) event.preventDefault();
});

// So would a second Enter. After a while it is allowed, as the first may have been stopped.
let submittedAt = -Infinity;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (performance.now() - submittedAt < NOTICE_MS) event.preventDefault();
  else submittedAt = performance.now();
});

let forecasts = 0;

// forecast asks what a form would do as it is now filled in. It sends no button, and so confirms nothing.
async function forecast(form, ariaLive) {
  const turn = ++forecasts, body = new URLSearchParams(new FormData(form));
  const page = await fetchPage(form.getAttribute("action"), { method: "POST", body }).catch(() => null);
  if (turn !== forecasts) return;
  if (page) localize(page);
  for (const element of all("[data-forecast]", form)) {
    const fresh = page?.getElementById(element.id);
    if (fresh) morph(element, Object.assign(fresh, { ariaLive }));
    else setText(element, element.dataset.forecast);
  }
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const code = target.parentElement.querySelector("code");
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    if (!document.execCommand("copy")) return; // Plain HTTP has no clipboard API.
  }
  const label = target.textContent;
  if (label === target.dataset.copy) return;
  setText(target, target.dataset.copy);
  target.addEventListener("blur", () => setText(target, label), { once: true });
});

document.addEventListener("keydown", (event) => {
  const find = document.getElementById("find");
  if (event.key === "/" && find && !event.ctrlKey && !event.metaKey && !event.target.matches("input:not([type=checkbox])")) {
    event.preventDefault();
    find.focus();
  }
});

function openTarget() {
  const details = document.getElementById(location.hash.slice(1))?.closest("details");
  if (details) details.open = true;
}

addEventListener("hashchange", openTarget);
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) location.reload(); // Back must not show an old question or an old notice.
  openTarget();
  showSelection();
});
// Back and Reload then load a page, where they would have offered to send the form again.
if (document.body.dataset.address) history.replaceState(null, "", document.body.dataset.address);

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone, offset = utcOffset(new Date());
setText(document.querySelector("[data-zone]"), zone === offset ? zone : `${zone} (${offset})`);
if (document.getElementById("range") && !new URLSearchParams(location.search).has("timezone")) {
  location.replace(`?${new URLSearchParams([...new URLSearchParams(location.search), ["timezone", zone]])}`);
}
const asking = document.querySelector("form:has([data-forecast])");
if (asking) {
  asking.addEventListener("input", ({ target }) => target.name === "note" || forecast(asking, "polite"));
  // A screen reader need not say each time that the clock has moved on.
  setInterval(() => document.hidden || forecast(asking, "off"), RECOUNT_MS);
}
setTimeout(dropNotice, NOTICE_MS);
localize(document);
showSelection();
setInterval(() => tick(document), 250);
const banners = document.getElementById("banners");
if ("live" in document.body.dataset) setTimeout(keepFresh, picked.size > all("#closing :checked").length ? 0 : REFRESH_MS);
else if (banners.dataset.source) setTimeout(watchBanners, RECOUNT_MS, banners);
