// What every page does: the theme, live regions, tooltips and picking two designs to compare.
"use strict";

const root = document.documentElement;
const POLL_MS = 1000;

// Before the first paint, so that the page does not flash.
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  root.dataset.theme = localStorage.theme = next;
}

const ticks = () => [...document.querySelectorAll("input[form=compare]")];
let picked = [];

function showPicked() {
  for (const box of ticks()) box.checked = picked.includes(box.value);
  const form = document.getElementById("compare");
  form.hidden = picked.length === 0;
  form.querySelector("span").hidden = picked.length === 2;
  form.querySelector("button").hidden = picked.length !== 2;
}

function pick(box) {
  picked = picked.filter((id) => id !== box.value);
  if (box.checked) picked = [...picked, box.value].slice(-2);
  showPicked();
}

async function keepLive(region) {
  let shown = null;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (document.hidden) continue;
    try {
      const answer = await fetch(region.dataset.live);
      if (answer.status === 205) return location.reload();
      const html = await answer.text();
      region.classList.toggle("stale", !answer.ok);
      // Not under a press of the mouse, whose click would be lost.
      if (answer.ok && html !== shown && !region.matches(":active")) {
        region.innerHTML = shown = html;
        showPicked();
      }
    } catch {
      region.classList.add("stale");
    }
  }
}

function showTip(event) {
  const tip = document.getElementById("tip");
  const text = event.target.closest?.("[data-tip]")?.dataset.tip;
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = `${Math.min(event.clientX + 14, root.clientWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
}

document.addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").addEventListener("click", switchTheme);
  document.querySelectorAll("[data-live]").forEach(keepLive);
  document.addEventListener("pointermove", showTip);
  document.addEventListener("change", ({ target }) => {
    if (target.matches("input[form=compare]")) pick(target);
    else target.closest("form[data-auto]")?.submit();
  });
  document.addEventListener("click", async ({ target }) => {
    if (!target.dataset.post) return;
    target.disabled = true;
    await fetch(target.dataset.post, { method: "POST" }).finally(() => (target.disabled = false));
  });
  document.getElementById("compare").addEventListener("submit", (event) => {
    event.preventDefault();
    location.href = `${event.target.action}?${new URLSearchParams(picked.map((id) => ["job", id]))}`;
  });
});
