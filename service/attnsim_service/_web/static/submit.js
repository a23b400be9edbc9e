// The Submit page: a project's files, its settings, and sending both to the API.
import { Draft, newestFirst } from "./drafts.js";
import { Editor, baseName, content, folderOf } from "./editor.js";
import { agrees, call, newKey } from "./page.js";

const byId = (id) => document.getElementById(id);
const form = byId("submission");
const controls = [...form.elements].filter((control) => control.name);
const PATH_FIELDS = ["kernel", "testbench", "bind", "workload", "device"];
const DESIGN = /\.(c|cc|cpp|cxx|s?v|tcl|cfg)$/i;
const C_SOURCE = /\.(c|cc|cpp|cxx)$/i;
const YAML = /\.ya?ml$/i;
const stem = (name) => name.replace(/\.\w+$/, "");

// The page opens on the draft that its address names or, if it names nothing, on the newest.
const drafts = await newestFirst();
const query = new URLSearchParams(location.search);
const stored = query.size ? drafts.find(({ id }) => id === query.get("draft")) : drafts[0];
const start = stored ?? JSON.parse(byId("start-data").textContent);
// The starter's workload is for the starter alone, so it goes when a user's own project comes.
let lent = stored ? stored.lent : start.isStarter && start.fields.workload;
let isUntouchedStarter = !stored && start.isStarter;

// Shown only now, since the start would overwrite whatever was typed while the drafts were read.
form.hidden = byId("starts").hidden = false;
const editor = new Editor(filesChanged);
const draft = new Draft(stored, state, showDraft);

function state() {
  const fields = {};
  for (const { name, type, checked, value } of controls) {
    if (name === "stages") fields.stages = [...(fields.stages ?? []), ...(checked ? [value] : [])];
    else fields[name] = type === "checkbox" ? checked : value;
  }
  return { files: editor.files, fields, lent };
}

function fill(fields) {
  offerFiles(fields.workload);
  for (const control of controls) {
    const value = fields[control.name];
    if (control.name === "stages") control.checked = value.includes(control.value);
    else if (control.type === "checkbox") control.checked = Boolean(value);
    else control.value = value ?? "";
    if (value && value !== "0") control.closest("details")?.toggleAttribute("open", true);
  }
  showWorkload();
}

function offerFiles(workload = form.elements.workload.value) {
  const names = editor.files.map(({ name }) => name);
  byId("names").replaceChildren(...names.map((name) => new Option(name)));
  const own = byId("own-workloads");
  own.replaceChildren();
  const isShipped = [...form.elements.workload.options].some(({ value }) => value === workload);
  const offered = new Set([...names.filter((n) => YAML.test(n)), ...(isShipped ? [] : [workload])]);
  own.append(...[...offered].map((name) => new Option(name, name)));
  own.hidden = offered.size === 0;
  form.elements.workload.value = workload;
}

function showWorkload() {
  byId("workload-note").textContent = form.elements.workload.selectedOptions[0]?.dataset.note ?? "";
}

function showDraft() {
  const others = drafts.filter(({ id }) => id !== draft.id);
  const label = ({ files, savedAt }) => {
    const when = new Date(savedAt).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    return `${baseName(files[0].name)}, ${when}`;
  };
  const options = others.map((other) => new Option(label(other), `draft=${other.id}`));
  if (draft.id) {
    options.unshift(new Option("This draft", `draft=${draft.id}`, true, true));
    history.replaceState(null, "", `?draft=${draft.id}`);
  }
  byId("drafts").replaceChildren(...options);
  byId("drafts").hidden = options.length === 0;
  byId("saved").hidden = !draft.id;
}

function filesChanged() {
  isUntouchedStarter = false;
  draft.save();
}

function setFiles(files, shown) {
  editor.load(files, shown);
  offerFiles();
  filesChanged();
}

function refuse(message) {
  // The API names a field as a program does, and the page as its label does.
  byId("refusal").textContent = message.replace(/`(\w+)`/g, (quoted, name) => {
    const control = controls.find((each) => each.name === name);
    control?.closest("details")?.toggleAttribute("open", true);
    return control?.labels?.[0] ? `“${control.labels[0].firstChild.textContent.trim()}”` : quoted;
  });
  if (message) byId("refusal").scrollIntoView({ block: "nearest" });
}

// Files.

/** Keep the fields that name a file in step with it. An empty `to` takes the name out. */
function renameInFields(from, to) {
  for (const control of controls.filter(({ name }) => PATH_FIELDS.includes(name))) {
    const names = control.value.split(",").map((name) => name.trim());
    if (!names.includes(from)) continue;
    const value = names.map((name) => (name === from ? to : name)).filter(Boolean).join(", ");
    if (control.name === "workload") offerFiles(value);
    else control.value = value;
  }
}

function rename(name) {
  const file = editor.current;
  const problem = !name ? "A file needs a name." : editor.find(name) && `${name} is taken.`;
  if (name === file.name) return;
  refuse(problem || "");
  if (!problem) {
    renameInFields(file.name, name);
    file.name = name;
  }
  setFiles(editor.files, file);
}

async function add(uploads) {
  if (uploads.length === 0) return;
  const body = new FormData();
  for (const [name, file] of uploads) body.append("file", file, name);
  let added;
  try {
    added = await call(form.dataset.reader, { method: "POST", body });
  } catch (error) {
    return refuse(error.message);
  }
  refuse("");
  const bringsADesign = added.some(({ name }) => DESIGN.test(name));
  const isBlank = ({ text }) => text?.trim() === "";
  let files = editor.files.filter((file) => !(bringsADesign && isBlank(file)));
  if (isUntouchedStarter && bringsADesign) files = [];
  const bringsSettings = added.some(({ name }) => YAML.test(name));
  if (lent && (files.length === 0 || bringsSettings)) form.elements.workload.value = lent = "";

  // A file with no folder takes the place of its namesake, or else lies beside the open file.
  for (const file of added.filter(({ name }) => files.length > 0 && !folderOf(name))) {
    const namesakes = files.filter(({ name }) => baseName(name) === file.name);
    const beside = namesakes.length === 1 ? namesakes[0] : editor.current;
    file.name = folderOf(beside.name) + file.name;
  }
  const replaced = files.filter(({ name }) => added.some((file) => file.name === name));
  const edited = replaced.filter((file) => file.edited).map(({ name }) => name);
  const question = `You have edited ${edited.join(", ")} here. Replace that with the upload?`;
  if (edited.length > 0 && !(await agrees(question, "Replace"))) return;
  const shown = added.find(({ name }) => DESIGN.test(name)) ?? added[0];
  setFiles([...files.filter((file) => !replaced.includes(file)), ...added], shown);
  suggestTestBench(added);
  showWorkload();
}

/** A source with a `main` is a test bench, unless a script says which files are what. */
function suggestTestBench(added) {
  const { testbench } = form.elements;
  const sources = editor.files.filter(({ name }) => C_SOURCE.test(name));
  const mains = sources.filter(({ text }) => /^\s*int\s+main\s*\(/m.test(text));
  const hasScript = editor.files.some(({ name }) => /\.(tcl|cfg)$/i.test(name));
  if (hasScript || testbench.value || mains.length !== 1 || sources.length < 2) return;
  if (!added.includes(mains[0])) return;
  const data = added.filter(({ name }) => /\.(dat|txt|bin|csv|hex)$/i.test(name));
  testbench.value = [...mains, ...data].map(({ name }) => name).join(", ");
  testbench.closest("details").open = true;
  if (lent) form.elements.workload.value = lent = "";
  draft.save();
}

const isHidden = (path) => /(^|\/)\./.test(path);

async function filesUnder(entry) {
  if (isHidden(entry.name)) return [];
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise(entry.file.bind(entry))]];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length > 0; ) {
    found.push(...(await Promise.all(batch.map(filesUnder))).flat());
  }
  return found;
}

for (const chooser of [byId("add-files"), byId("add-folder")]) {
  chooser.addEventListener("change", async () => {
    const named = [...chooser.files].map((file) => [file.webkitRelativePath || file.name, file]);
    await add(named.filter(([name]) => !isHidden(name)));
    chooser.value = "";
  });
}
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", async (event) => {
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
  if (!entries.some(Boolean)) return;
  event.preventDefault();
  add((await Promise.all(entries.filter(Boolean).map(filesUnder))).flat());
});
byId("filename").addEventListener("change", ({ target }) => rename(target.value.trim()));
byId("filename").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  rename(event.target.value.trim());
});
byId("new-file").addEventListener("click", () => {
  const first = `${stem(editor.current.name)}.h`;
  let name = first;
  for (let n = 2; editor.find(name); n++) name = `${stem(first)}_${n}.h`;
  const file = { name, text: "" };
  setFiles([...editor.files, file], file);
  byId("filename").select();
});
byId("remove-file").addEventListener("click", async () => {
  const file = editor.current;
  if (file.text !== "" && !(await agrees(`Remove ${file.name} from this job?`, "Remove"))) return;
  renameInFields(file.name, "");
  setFiles(editor.files.filter((other) => other !== file));
});

// Settings, drafts and sending.

form.addEventListener("input", ({ target }) => {
  if (!target.name) return;
  if (target.name === "workload") lent = "";
  showWorkload();
  draft.save();
});
byId("start").addEventListener("change", async ({ target }) => {
  await draft.flush();
  location.search = target.value;
});
byId("discard").addEventListener("click", async () => {
  if (!(await agrees("Discard this draft, with all its files?", "Discard"))) return;
  await draft.discard();
  location.replace(location.pathname);
});

const key = newKey();
const button = form.querySelector("[type=submit]");

async function send() {
  const body = new FormData(form);
  if (!body.has("stages")) throw new Error("Tick at least one stage.");
  if (editor.files.every(({ text }) => text?.trim() === "")) {
    throw new Error("There is no kernel yet. Type or paste one, or add files.");
  }
  for (const file of editor.files) body.append("file", content(file), file.name);
  const job = await call(form.action, { method: "POST", body, headers: { "Idempotency-Key": key } });
  await draft.discard();
  // Back then leads to what was sent.
  history.replaceState(null, "", `?from=${job.id}`);
  location.href = `${form.dataset.jobs}/${job.id}`;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (button.ariaDisabled) return;
  button.ariaDisabled = true;
  await send().catch((error) => {
    refuse(error.message);
    button.ariaDisabled = null;
  });
});
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

editor.load(start.files);
fill({ workload: "", ...start.fields });
showDraft();
