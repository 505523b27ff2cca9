// Turns numbers and times into short text.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const tenths = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const clock = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const calendar = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** @param {number | null | undefined} n */
export function amount(n) {
  if (n == null) return "–";
  return n < 10 ? tenths.format(n) : compact.format(Math.round(n));
}

/** @param {number | null | undefined} ms */
export function latency(ms) {
  if (ms == null) return "–";
  if (ms === 0) return "0";
  if (ms < 1) return `${significant.format(ms * 1000)} µs`;
  return ms < 1000 ? `${significant.format(ms)} ms` : `${significant.format(ms / 1000)} s`;
}

/** The time of day, with the date unless it is today's. @param {string | number} when as `new Date` takes it */
export function moment(when) {
  const date = new Date(when);
  return (date.toDateString() === new Date().toDateString() ? clock : calendar).format(date);
}

/** @param {number} n @param {string} noun */
export function counted(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {string} kind as package guard names it */
export function kindName(kind) {
  const names = new Map([
    ["func", "Function"], ["sql", "SQL"], ["rpc-server", "RPC served"], ["rpc-client", "RPC call"],
    ["http-server", "HTTP route"], ["http-client", "HTTP call"], ["grpc-server", "gRPC served"], ["grpc-client", "gRPC call"],
  ]);
  return names.get(kind) ?? kind;
}
