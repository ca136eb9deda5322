// What both pages need. Text reaches a page only through `make`, which never reads it as markup.

export const find = (selector) => document.querySelector(selector);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export function money(amount, currency) {
  const figure = Number(amount).toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
  const sign = { "": "$", USD: "$", EUR: "€", GBP: "£", INR: "₹" }[currency] ?? currency;
  return /[a-z]$/i.test(sign) ? `${sign}\u00a0${figure}` : sign + figure;
}

export async function call(token, route, body) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(route, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  const answer = await response.json().catch(() => ({ detail: `The service answered ${response.status}.` }));
  if (!response.ok) throw new Error(answer.detail);
  return answer;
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
  const stale = "The service does not answer, so this page may be out of date.";
  for (;;) {
    await new Promise((wake) => setTimeout(wake, 1000 * seconds));
    if (document.hidden) continue;
    await work().then(
      () => find("#problem").textContent === stale && find("#problem").replaceChildren(),
      () => (find("#problem").textContent = stale),
    );
  }
}
