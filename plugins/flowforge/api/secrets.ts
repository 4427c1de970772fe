/** Stands where a secret was. */
export const HIDDEN = '[hidden]';

/** A shorter secret, such as 'dev', would match ordinary text. */
const SHORTEST_KEY = 8;

export function hide(text: string, secrets: readonly string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(patternOf(secret), HIDDEN), text);
}

/** A short secret is hidden only as a whole word: a gap inside a known word would give it away. */
function patternOf(secret: string): string | RegExp {
  if (secret.length >= SHORTEST_KEY) return secret;
  const literal = secret.replace(/\W/g, '\\$&');
  return new RegExp(`(?<![a-zA-Z\\d])${literal}(?![a-zA-Z\\d])`, 'g');
}

/** The JSON value with the keys hidden wherever someone stored them, or `undefined` if it is not JSON. */
export function parseHiding(text: string, keys: readonly string[]): unknown {
  const present = keys.filter(
    (key) => key.length >= SHORTEST_KEY && text.includes(JSON.stringify(key).slice(1, -1)),
  );
  try {
    if (present.length === 0) return JSON.parse(text);
    return JSON.parse(text, (_, value) => (typeof value === 'string' ? hide(value, present) : value));
  } catch {
    return undefined;
  }
}
