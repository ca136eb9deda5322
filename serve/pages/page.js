// What both pages need. Text reaches a page only through `make`, which never reads it as markup.

const STALE = "The service does not answer, so this page may be out of date. Try again.";

export const find = (selector) => document.querySelector(selector);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export function money(amount, currency) {
  const figure = Math.abs(amount).toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
  const sign = { "": "$", USD: "$", EUR: "€", GBP: "£", INR: "₹" }[currency] ?? currency;
  return `${amount < 0 ? "-" : ""}${sign}${/[a-z]$/i.test(sign) ? "\u00a0" : ""}${figure}`;
}

// `crypto.randomUUID` exists only on pages that are served over TLS or from this machine.
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export async function call(token, route, body, key) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) };
  const response = await fetch(route, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers }).catch(() => {
    throw new Error(STALE);
  });
  const answer = await response.json().catch(() => ({ detail: `The service answered ${response.status}.` }));
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}

// For buttons that have just appeared or moved, so that a click which was meant for another does nothing.
export function pause(parent, seconds) {
  for (const control of parent.querySelectorAll("button")) {
    control.disabled = true;
    clearTimeout(control.waking);
    control.waking = setTimeout(() => (control.disabled = false), 1000 * seconds);
  }
}

// A handler that shows its failure, and that a second click cannot start twice.
export function acting(work) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    busy = true;
    find("#problem").textContent = "";
    try {
      await work(event);
    } catch (error) {
      find("#problem").textContent = error.message;
    }
    busy = false;
  };
}

export const button = (label, work, className = "") => make("button", { type: "button", className, onclick: acting(work) }, label);

export async function keepRunning(work, seconds) {
  for (;;) {
    await new Promise((wake) => setTimeout(wake, 1000 * seconds));
    if (document.hidden) continue;
    await work().then(
      () => find("#problem").textContent === STALE && find("#problem").replaceChildren(),
      () => (find("#problem").textContent = STALE),
    );
  }
}
