// Tells whether a script has fetched the next page that a call's note points to.
import type { CallRecord } from './calls.js';

type Args = Record<string, unknown>;

/** A page's number or cursor, or a URL with a query. */
const NEXT_PAGE = /^(?:Next page|X-Next-Page): (?:\S*\?(\S+)|(\S+))$/i;

/** The test is true only if the same tool was called with the same arguments, but for those that the note gives. */
export function nextPageTest(made: readonly CallRecord[]): (call: CallRecord, note: string) => boolean {
  const succeeded = made.filter(({ state }) => state === 'succeeded');
  const fetched = new Set(succeeded.map((call) => keyOf(call.name, argsOf(call))));
  const used = new Map(
    succeeded.flatMap((call) => Object.keys(argsOf(call)).map((key) => [parameterOf(call, key), key])),
  );
  return (call, note) => {
    const [, query, page] = NEXT_PAGE.exec(note) ?? [];
    if (call.args === undefined || !(query ?? page)) return false;
    const args = argsOf(call);
    const next = { ...args };
    // A link also repeats defaults, which the script never sends, and spells lists in its own way.
    for (const [name, value] of new URLSearchParams(query ?? { page: String(page) })) {
      const key = used.get(parameterOf(call, name));
      if (key !== undefined && typeof args[key] !== 'object') next[key] = value;
    }
    const wanted = keyOf(call.name, next);
    return wanted !== keyOf(call.name, args) && fetched.has(wanted);
  };
}

/** Without punctuation, as a link's `page[number]` is the argument `page_number`. */
function parameterOf({ name }: CallRecord, key: string): string {
  return `${name} ${key.replace(/[^\p{L}\d]/gu, '')}`;
}

function argsOf({ args = '{}' }: CallRecord): Args {
  return Object(JSON.parse(args));
}

function keyOf(name: string, args: Args): string {
  const text = (value: unknown) => (typeof value === 'object' ? value : String(value));
  return JSON.stringify([
    name,
    Object.keys(args)
      .sort()
      .map((key) => [key, text(args[key])]),
  ]);
}
