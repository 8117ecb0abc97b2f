// The pool that this page shows, and who is labelling it.
import { $ } from "./common.js";

export const pool = JSON.parse($("pool").textContent);
export const pages = `/pools/${encodeURIComponent(pool.key)}`;

// With the fingerprint, a server that has since been started on another pool refuses the request.
export const signed = (address, query = {}) => `${address}?${new URLSearchParams({ ...query, ...(pool.blind && { blind: true }), fingerprint: pool.fingerprint })}`;
export const endpoint = (name, query) => signed(`/api${pages}/${name}`, query);

export const labeller = () => $("by").value.trim() || null;

// Each tab keeps its own name. The last one typed is only where a new tab starts.
$("by").oninput = () => (sessionStorage.labeller = localStorage.labeller = $("by").value);
if ($("by").value) $("by").oninput(); // it was typed while this script was on its way
else $("by").value = sessionStorage.labeller ??= localStorage.labeller ?? "";
$("by").onkeydown = (event) => {
  if (event.key === "Enter" || event.key === "Escape") $("by").blur();
};

$("blind").onchange = () => {
  document.cookie = `faultsift-blind=${$("blind").checked}; path=/; max-age=31536000; samesite=strict`;
  if (pool.blind || location.pathname.endsWith("/decide") || new URLSearchParams(location.search).has("settle")) location.reload();
  else location.assign(pages);
};

addEventListener("pageshow", (event) => event.persisted && location.reload());
