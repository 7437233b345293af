// Talking to the instrument.

export const who = {
  get: () => localStorage.getItem("who") ?? "",
  set: (name) => localStorage.setItem("who", name.trim()),
};

export const newToken = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// Sending the same token again never does a thing twice. `lost` says that the outcome is unknown.
export async function post(address, body, token = newToken()) {
  const headers = {
    "X-Request-Token": token,
    "X-Who": encodeURIComponent(who.get()),
    "X-Phone-Time": Date.now() / 1000,
    "X-Phone-Offset": -new Date().getTimezoneOffset(),
  };
  try {
    return await (await fetch(address, { method: "POST", body, headers })).json();
  } catch {
    return { error: "No answer came, so this may not be saved. Send it again; it will not count twice.", lost: true };
  }
}
