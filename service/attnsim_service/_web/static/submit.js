// The submission form. It sends either the editor's files or uploaded ones, never both.
"use strict";

const form = document.getElementById("submission");
const { file: chooser, source, filename } = form.elements;
const uploads = document.getElementById("uploads");
const refusal = document.getElementById("refusal");

function showChoice() {
  const names = [...chooser.files].map((file) => file.name);
  const uploading = names.length > 0;
  uploads.hidden = !uploading;
  uploads.querySelector("span").textContent = names.join(", ");
  for (const part of [source, filename, ...form.querySelectorAll(".companion, .edited")]) {
    part.hidden = part.disabled = uploading;
  }
}

function gather() {
  const data = new FormData(form);
  data.delete("source");
  data.delete("filename");
  if (chooser.files.length === 0) {
    data.delete("file");
    if (source.value.trim()) data.append("file", new Blob([source.value]), filename.value);
    for (const area of form.querySelectorAll("[data-name]")) {
      data.append("file", new Blob([area.value]), area.dataset.name);
    }
  }
  return data;
}

async function send() {
  const data = gather();
  if (!data.has("stages")) return "Tick at least one stage.";
  try {
    const answer = await fetch(form.action, { method: "POST", body: data });
    const body = await answer.json();
    if (!answer.ok) return body.error.message;
    location.href = `${form.dataset.jobs}/${body.id}`;
    return "";
  } catch {
    return "The service does not answer.";
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("[type=submit]");
  if (button.disabled) return;
  button.disabled = true;
  refusal.textContent = await send();
  button.disabled = false;
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
form.addEventListener("dragover", (event) => event.preventDefault());
form.addEventListener("drop", (event) => {
  if (event.dataTransfer.files.length === 0) return;
  event.preventDefault();
  chooser.files = event.dataTransfer.files;
  showChoice();
});
chooser.addEventListener("change", showChoice);
uploads.querySelector("button").addEventListener("click", () => {
  chooser.value = "";
  showChoice();
});
addEventListener("pageshow", showChoice);
