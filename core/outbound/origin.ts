/** Whether credentials that were meant for `from` may go to `to`: its origin, or the same host with TLS. */
export function isSameServer(from: URL, to: URL): boolean {
  return to.origin === from.origin || (!from.port && to.origin === `https://${from.hostname}`);
}
