// Keeps what is on the screen fresh.

const wake = new EventTarget();

/** Refreshes everything now, as after a change. */
export function refreshNow() {
  wake.dispatchEvent(new Event("wake"));
}

/**
 * Calls refresh now and then each second, while the tab is visible, until the signal.
 * @param {() => Promise<void>} refresh
 * @param {(error: unknown) => void} report gets null after a success
 * @param {AbortSignal} signal
 */
export async function pulse(refresh, report, signal) {
  while (!signal.aborted) {
    const round = new AbortController();
    const next = new Promise((resolve) => {
      setTimeout(resolve, 1000);
      wake.addEventListener("wake", resolve, { signal: round.signal });
    });
    if (!document.hidden) {
      const error = await refresh().then(() => null, (/** @type {unknown} */ cause) => cause);
      if (!signal.aborted) report(error);
    }
    await next;
    round.abort();
  }
}
