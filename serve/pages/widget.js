// <script src="https://haggler.example/widget.js" data-open="/haggler/open?sku=HH-100"></script>
//
// Puts a button in the tag's place. A press posts to `data-open`, a route of the shop's own backend, which opens the
// negotiation and answers with the channel's `id` and `token`. The chat is a frame of the service, which browsers show
// only on the origins that the service lists.
(() => {
  const script = document.currentScript;
  const make = (tag, css, properties) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.style.cssText = css;
    return element;
  };
  const label = script.dataset.label || "Make an offer";
  const opener = make("button", "", { type: "button", className: "haggler-button", textContent: label });
  const problem = make("p", "color: #b3261e", { className: "haggler-problem", role: "alert", hidden: true });
  const size = "width: min(26rem, 100vw); height: min(44rem, 100dvh); max-width: none; max-height: none";
  const dialog = make("dialog", `${size}; padding: 0; border: 0; border-radius: .5rem; background: #fff; overflow: hidden`, { ariaLabel: label });
  const closer = make("button", "display: block; width: 100%; height: 2.75rem; border: 0; background: #f0f0f0; color: #1c1c1c; font: 1rem system-ui", {
    type: "button",
    textContent: "Back to the shop",
    onclick: () => dialog.close(),
  });
  // Anything more would let the frame navigate the shop's page.
  const sandbox = "allow-scripts allow-same-origin allow-forms allow-popups allow-popups-to-escape-sandbox";
  const frame = make("iframe", "display: block; width: 100%; height: calc(100% - 2.75rem); border: 0", { title: label, sandbox });
  dialog.append(closer, frame);
  script.after(opener, problem, dialog);

  opener.onclick = async () => {
    opener.disabled = problem.hidden = true;
    try {
      const response = await fetch(script.dataset.open, { method: "POST" });
      const { id, token, detail } = await response.json();
      if (!response.ok) throw Object.assign(new Error(), { detail });
      frame.src = new URL(`chat#${new URLSearchParams({ channel: id, token })}`, script.src);
      dialog.showModal();
    } catch ({ detail }) {
      problem.textContent = typeof detail === "string" ? detail : "Offers cannot be made at present. Please try again later.";
      problem.hidden = false;
    }
    opener.disabled = false;
  };
})();
