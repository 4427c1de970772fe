// Finds private keys and tokens of well-known formats, whatever names them. The formats are loaded only on demand.
import { looksLikeKey } from './recognize.js';

const PRIVATE_KEY = /BEGIN [A-Z\d ]{0,30}PRIVATE KEY.*?(?:-END |$)/gs;
/** A line of one. In JSON text, it may follow `\n`. */
const BASE64 = /(?<!\\)[A-Za-z\d+/=]{16,}/g;

const SHORTEST_TOKEN = 12;

let tokens: RegExp | undefined;

/** One expression without flags. A search with it takes linear time. */
export async function loadTokenPattern(): Promise<RegExp> {
  const { TOKEN } = await import('./token-formats.js');
  tokens ??= new RegExp(TOKEN, 'g');
  return TOKEN;
}

/** It finds tokens only after `loadTokenPattern`. */
export function replaceWellKnown(text: string, mask: string): string {
  // Only a key's random lines, since a caller can put its markers around a command.
  const maskLine = (line: string) => (looksLikeKey(line.replace(/^\//, '+')) ? mask : line);
  const withoutKeys = text.includes('PRIVATE KEY')
    ? text.replace(PRIVATE_KEY, (key) => key.replace(BASE64, maskLine))
    : text;
  return tokens && text.length >= SHORTEST_TOKEN ? withoutKeys.replace(tokens, mask) : withoutKeys;
}
