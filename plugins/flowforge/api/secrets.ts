/** Stands where a secret was. */
export const HIDDEN = '[hidden]';

/** A shorter key, such as 'dev', would match ordinary words in a record. */
const SHORTEST_KEY = 8;

export function hide(text: string, secrets: readonly string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
}

/** The JSON value with the keys hidden wherever someone stored them, or `undefined` if it is not JSON. */
export function parseHiding(text: string, keys: readonly string[]): unknown {
  const present = keys.filter((key) => key.length >= SHORTEST_KEY && text.includes(key));
  try {
    if (present.length === 0) return JSON.parse(text);
    return JSON.parse(text, (_, value) => (typeof value === 'string' ? hide(value, present) : value));
  } catch {
    return undefined;
  }
}
