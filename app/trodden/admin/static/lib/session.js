// The token is kept for this tab, or on request for this browser, and is sent only in a header.
import { address, remember } from "./router.js";

const KEY = "trodden-token";

export const token = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function keepToken(value, { beyondTab = false } = {}) {
  // Escaped, since a header cannot hold all that people paste.
  const safe = value.trim().replace(/[^ -~]/g, "?");
  (beyondTab ? localStorage : sessionStorage).setItem(KEY, safe);
}

export function forgetToken() {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

export function takeTokenFromAddress() {
  const given = address().query.token;
  if (given === undefined) return;
  remember({ token: null });
  keepToken(given);
}
