// The live view. Each picture flashes a light on the seeds, so it stops when nobody watches.

import { toast } from "./page.js";
import { post } from "./requests.js";

const LONGEST_MS = 180_000;

for (const view of document.querySelectorAll(".live")) {
  const form = view.closest("form");
  const [toggle, picture, focus] = [".live-toggle", ".live-picture", ".live-focus"].map((name) => view.querySelector(name));
  let watching = null;

  function stop() {
    watching = null;
    toggle.textContent = "Start live view";
  }

  async function watch() {
    const own = (watching = { until: Date.now() + LONGEST_MS, sharpest: 0 });
    toggle.textContent = "Stop live view";
    while (watching === own && Date.now() < own.until && !document.hidden) {
      const all = new FormData(form);
      const asked = ["light", "seeds", "find", ...(form.dataset.kind === "bench" ? [] : ["dishes"])];
      const answer = await post("/device/live", new URLSearchParams(asked.filter((name) => all.get(name)).map((name) => [name, all.get(name)])));
      if (answer.error) {
        toast(answer.error, true);
        break;
      }
      picture.innerHTML = answer.html;
      own.sharpest = Math.max(own.sharpest, answer.sharpness);
      focus.hidden = false;
      focus.querySelector("meter").value = answer.sharpness / (own.sharpest || 1);
      await new Promise((later) => setTimeout(later, all.get("find") ? 1000 : 100));
    }
    if (watching === own) stop();
  }

  toggle.addEventListener("click", () => {
    if (watching) stop();
    else if (form.querySelector("[name=light]:enabled").reportValidity()) watch();
  });
  form.addEventListener("submit", stop);
}
