// Talking to the server. Addresses are relative, so each carries the token in the page's own.

const GONE =
  "The server has stopped. Every answer so far is in the labels file. " +
  "Run relprior review again, and open the address that it prints.";

export class Unreachable extends Error {}

async function request(address, options) {
  const response = await fetch(`api/${address}`, options).catch(() => null);
  if (!response || response.status === 403) throw new Unreachable(GONE);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const get = (what, query = {}) => request(`${what}?${new URLSearchParams(query)}`);

export const post = (what, body) =>
  request(what, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
