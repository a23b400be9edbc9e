// What every page does: the theme, live regions, filters, buttons, tooltips and comparing.
import { agrees, call, morph, newKey, parse, refresh, tell } from "./page.js";

const root = document.documentElement;
const main = document.querySelector("main");
const POLL_MS = 1000;

document.getElementById("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  root.dataset.theme = localStorage.theme = next;
});

// Picking two designs to compare.

const comparison = document.getElementById("compare");
let picked = [];

function showPicked() {
  for (const box of comparison.elements) box.checked = picked.includes(box.value);
  comparison.hidden = picked.length === 0;
  comparison.querySelector("span").hidden = picked.length === 2;
  comparison.querySelector("button").hidden = picked.length !== 2;
}

function pick(box) {
  picked = picked.filter((id) => id !== box.value);
  if (box.checked) picked = [...picked, box.value].slice(-2);
  showPicked();
}

function openComparison(event) {
  event.preventDefault();
  location.href = `${comparison.action}?${new URLSearchParams(picked.map((id) => ["job", id]))}`;
}

comparison.addEventListener("submit", openComparison);
document.addEventListener("morphed", showPicked);
// Enter on a ticked box compares too, since the button is a long way off by keyboard.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.form !== comparison) return;
  if (picked.length === 2) openComparison(event);
  else event.preventDefault();
});

// Live regions.

async function update(region) {
  const url = region.dataset.live;
  try {
    const answer = await fetch(url);
    if (answer.status === 205) return await refresh();
    const page = parse(await answer.text());
    region.classList.toggle("stale", !answer.ok);
    // Not under a press of the mouse, whose click could land on another row.
    const isCurrent = url === region.dataset.live && !region.matches(":active");
    if (answer.ok && isCurrent) morph(region, page.body);
  } catch {
    region.classList.add("stale");
  }
}

async function keepLive() {
  const region = document.querySelector("[data-live]");
  if (region && !document.hidden) await update(region);
  if (region) setTimeout(keepLive, POLL_MS);
}
setTimeout(keepLive, POLL_MS);

// Filters, which change the page in place and keep its address in step.

const addressed = () => location.pathname + location.search;
let shown = addressed();

async function filter(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));
  const url = `${location.pathname}?${query}`;
  if (url !== shown && (await refresh(url))) history.pushState(null, "", (shown = url));
}

document.addEventListener("change", ({ target }) => {
  if (target.form === comparison) pick(target);
  else if (target.form?.matches("[data-auto]")) filter(target.form);
});
document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-auto]")) return;
  event.preventDefault();
  filter(event.target);
});
addEventListener("popstate", () => {
  if (document.querySelector("[data-auto]") && addressed() !== shown) location.reload();
});

// Buttons that call the API.

let key = newKey();

async function act(button) {
  const { post, delete: doomed, question, opens, then } = button.dataset;
  if (button.ariaDisabled || (doomed && !(await agrees(question, "Delete")))) return;
  // Not `disabled`, which would take the focus away.
  button.ariaDisabled = true;
  try {
    const request = { method: post ? "POST" : "DELETE", headers: { "Idempotency-Key": key } };
    const body = await call(post ?? doomed, request);
    // A button that leaves the page stays off, or a second click would load the next page twice.
    if (opens) return location.assign(opens + body.id);
    if (then) return location.replace(then);
    await refresh();
  } catch (error) {
    tell(error.message);
  }
  button.ariaDisabled = null;
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-post], [data-delete]")) act(target);
  // A link to a line opens its file.
  const anchor = target.closest("a[href^='#']")?.getAttribute("href").slice(1);
  document.getElementById(anchor)?.closest("details")?.toggleAttribute("open", true);
});
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  key = newKey();
  for (const button of main.querySelectorAll("[aria-disabled]")) button.ariaDisabled = null;
  document.querySelector("[data-auto]")?.reset();
});

// Charts are drawn by the server, at about the width that they are shown at.

function fitCharts() {
  const widths = main.dataset.chartWidths.split(" ").map(Number);
  const width = widths.findLast((each) => each < main.clientWidth) ?? widths[0];
  if (width === Number(main.dataset.chartWidth)) return;
  main.dataset.chartWidth = width;
  document.cookie = `attnsim_chart_width=${width}; path=/; max-age=31536000; samesite=lax`;
  if (document.querySelector(".chart")) refresh();
}
addEventListener("resize", fitCharts);
fitCharts();

function showTip(event) {
  const tip = document.getElementById("tip");
  const text = event.target.closest?.("[data-tip]")?.dataset.tip;
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = `${Math.min(event.clientX + 14, root.clientWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}
document.addEventListener("pointermove", showTip);
document.addEventListener("pointerdown", showTip);
