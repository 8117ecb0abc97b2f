// The list of pools, and the upload of another.
import { notify, press, raise } from "./alerts.js";
import { $, element, moment } from "./common.js";
import { inPageTerms, matchButtons } from "./cures.js";
import { LONG_PATIENCE, SLOW, UNREACHABLE, attempt } from "./requests.js";

const PATIENCE = 15000; // with no sign of life

const [drop, prompt] = [$("drop"), $("prompt").textContent];

// Unlike fetch, XMLHttpRequest reports an upload's progress.
function upload(file, received = (key) => location.assign(`/uploads/${key}`)) {
  if (!file || $("file").disabled) return;
  press("OK");
  $("file").value = "";
  if (file.size > Number(drop.dataset.limit)) return notify(drop.dataset.tooLarge);
  $("file").disabled = true;
  $("prompt").textContent = `Sending ${file.name}…`;
  Object.assign($("sent"), { hidden: false, value: 0 });

  const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
  let timer, lower;
  function watch() {
    lower?.();
    clearTimeout(timer);
    if (request.readyState !== request.DONE) timer = setTimeout(() => (lower = raise(SLOW, "Stop waiting", () => request.abort())), PATIENCE);
  }
  request.upload.onprogress = ({ loaded, total }) => {
    $("sent").value = loaded / (total || 1);
    watch();
  };
  request.onerror = () => notify(UNREACHABLE);
  request.onload = () => {
    if (request.status === 200) received(request.response.key);
    else notify(request.response?.error ?? `The server answered ${request.status}.`);
  };
  request.onloadend = () => {
    watch();
    $("file").disabled = false;
    $("prompt").textContent = prompt;
    $("sent").hidden = true;
  };
  request.open("POST", `/api/uploads?${new URLSearchParams({ name: file.name })}`);
  request.send(file);
  watch();
}

// Renaming, removing and the baseline of an uploaded pool.
function manage(row) {
  const [form, { key }] = [row.querySelector("form"), row.dataset];
  const post = (name, body = {}) => attempt(`/api/pools/${key}/${name}`, { body, patience: LONG_PATIENCE });
  const reload = () => location.reload();
  async function compare(upload, match) {
    try {
      await post("baseline", { upload, match });
      location.assign(`/pools/${key}/change`);
    } catch ({ message }) {
      const refusal = Object.assign(row.querySelector(".alert"), { hidden: false, textContent: inPageTerms(message) });
      const settings = element("a", { className: "button", href: `/uploads/${upload}?baseline_of=${key}` }, "Set how it is read");
      refusal.append(settings, ...matchButtons(message, (value) => compare(upload, value)));
    }
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    post("rename", { name: form.elements.name.value.trim() }).then(reload);
  };
  const { baseline, choose, remove } = form.elements;
  choose.onclick = () => baseline.click();
  baseline.onchange = () => {
    upload(baseline.files[0], compare);
    baseline.value = "";
  };
  remove.onclick = ({ detail }) => {
    if (remove.textContent === "Remove") remove.textContent = "Yes, remove it";
    else if (detail < 2) post("remove").then(reload);
  };
}

document.querySelectorAll("li[data-key]").forEach(manage);
$("file").onchange = () => upload($("file").files[0]);
upload($("file").files[0]); // one that was chosen while the page loaded
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", type === "dragover");
    if (type === "drop") upload(event.dataTransfer.files[0]);
  });
}
for (const time of document.querySelectorAll("time")) time.textContent = moment(time.dateTime);
addEventListener("pageshow", (event) => event.persisted && location.reload());
