// Cuts one text short and masks its secrets, for the audit trail or an `audit` hook.
import type { SecretMask } from '../model/entry.js';
import { clip } from '../model/json.js';
import { replaceSecretsIn } from '../secrets/recognize.js';
import { replaceWellKnown } from '../secrets/tokens.js';

export const MASK = '(hidden)';
export const CUT = '…';
export const LINE_TEXT = 256;
/** How far past a cut a text is searched, so that no secret is cut in two and then missed. */
const MARGIN = { pattern: 768, known: 16_384 };

/** What is masked besides well-known tokens, a password in a URL and the like. */
export interface Masks {
  readonly secrets?: SecretMask;
  /** The `auditText` hooks. */
  readonly redact?: (text: string, field?: string) => string;
  /** Gives what replaces a secret that is found by its place in the text. */
  readonly hide?: (secret: string, before: string) => string;
}

/** `field` is the key that the text is the value of. */
export function maskText(
  text: string,
  { secrets, redact, hide }: Masks = {},
  length: number = LINE_TEXT,
  field?: string,
): string {
  const known = secrets ? secrets.mask(text.slice(0, length + MARGIN.known)) : text;
  const start = known.slice(0, length + MARGIN.pattern);
  const head = replaceWellKnown(redact ? redact(start, field) : start, MASK);
  const masked = replaceSecretsIn(head, 'setting', (secret, at) => hide?.(secret, head.slice(0, at)) ?? MASK);
  if (start.length === known.length && text.length <= length + MARGIN.known) return clip(masked, length);
  // Masking may have shortened it, so the margin is left out again. A slice would keep all of a long text in memory.
  return structuredClone(clip(masked, Math.max(Math.min(length, masked.length - MARGIN.pattern), 0)));
}
