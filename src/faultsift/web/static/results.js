// The report sits in a frame. It follows the app's theme, and drops the part of its bar that the app has.
import { element } from "./common.js";

const frame = document.querySelector("iframe");

function blend() {
  const report = frame.contentDocument;
  const button = report?.querySelector(".theme");
  if (!button) return;
  if (report.readyState === "complete") frame.contentWindow.onbeforeprint = copyForPaper;
  button.hidden = report.querySelector(".brand").hidden = true;
  if (report.documentElement.dataset.theme !== document.documentElement.dataset.theme) button.click();
}

// A frame is printed as one screenful. So once the report has drawn itself for paper, a copy takes its place.
function copyForPaper() {
  const report = frame.contentDocument;
  const root = document.documentElement;
  const { theme } = root.dataset;
  const rules = [...report.styleSheets].flatMap((sheet) => [...sheet.cssRules].map((rule) => rule.cssText));
  const copy = element("div", { className: "printing" }, element("style", {}, rules.join("\n")), report.querySelector("main").cloneNode(true));
  document.body.append(copy);
  root.dataset.theme = "light";
  addEventListener("afterprint", () => {
    copy.remove();
    root.dataset.theme = theme;
  }, { once: true });
}

frame.addEventListener("load", blend);
document.addEventListener("themechange", blend);
blend();
