// Hides what a failure's message repeats of the call's arguments, for readers who may not see those.
import { ExactNumber } from '../model/exact-json.js';
import type { Evidence } from './details.js';
import { MASK } from './mask.js';

/** Longer arguments are not searched, and the whole message is hidden instead. */
const MAX_CHARS = 65_536;
const WORD = /[\p{L}\p{M}\p{N}]+/gu;
/** `\0` stands for a hidden word. Those with only signs between them become one. */
const HIDDEN = /\0(?:[^\p{L}\p{M}\p{N}\n\0]*\0)*/gu;

/** `undefined` if nothing had to be hidden. It goes by words, since a message may quote a part of a value. */
export function withoutPayloads(error: string, { entry, sent }: Evidence): string | undefined {
  // After the colon comes what a script threw, which may be any inner call's result.
  const hidden = entry?.isMeta ? error.replace(/: .*/s, `: ${MASK}`) : withoutWordsOf(sent, error);
  return hidden === error ? undefined : hidden;
}

function withoutWordsOf(args: unknown, error: string): string {
  const text = valuesIn(args);
  if (text === undefined) return MASK;
  // A message may quote a value as JSON does, or in a URL.
  const escaped = JSON.stringify(text);
  const encoded = new URLSearchParams({ _: text }).toString();
  const forms = [text, escaped, encoded, encoded.replaceAll('+', '%20')].join(' ').replaceAll('%00', ' ');
  const words = new Set(forms.replaceAll('\\u0000', ' ').match(WORD));
  const isCut = (end: number) => /^(…|\.\.\.)/.test(error.slice(end, end + 3));
  return error
    .replace(WORD, (word, at) =>
      words.has(word) || (isCut(at + word.length) && text.includes(word)) ? '\0' : word,
    )
    .replace(HIDDEN, MASK);
}

/** Every text and number, with a NUL after each. `undefined` if they are too many or too long. */
function valuesIn(args: unknown): string | undefined {
  let text = '';
  const pending = [args];
  for (const value of pending) {
    if (typeof value === 'string' || typeof value === 'number' || value instanceof ExactNumber)
      text += `${value}\0`;
    else for (const member of Object.values(value ?? {})) pending.push(member);
    if (text.length + pending.length > MAX_CHARS) return undefined;
  }
  return text;
}
