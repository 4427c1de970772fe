// Bounds and masks the fields that plugins add to an audit line.
import type { AuditFields } from '../model/audit-line.js';
import type { SecretMask } from '../model/entry.js';
import { isSecretName } from '../secrets/recognize.js';
import { MASK, maskText } from './mask.js';

const MAX_FIELDS = 16;
const MAX_ITEMS = 16;
const NAME = /^[a-z]\w{0,39}$/i;
/** The names that the log gives a meaning to. `Audit` keeps those of the line's own fields. */
const LOG_NAME = /^(?:level|pid|hostname|msg|err)$/i;

/** `kept` with the `added` fields. One that is `undefined` is removed, and one that does not fit is left out, and told to `onBad`. */
export function withFields(
  kept: AuditFields | undefined,
  added: AuditFields,
  secrets: SecretMask | undefined,
  onBad: (name: string, why: string) => void,
): AuditFields {
  const fields = new Map(Object.entries(kept ?? {}));
  const mask = (text: string) => maskText(text, { secrets });
  for (const [name, value] of Object.entries(added)) {
    if (value === undefined) fields.delete(name);
    else if (LOG_NAME.test(name)) onBad(name, "the name is one of the log's own");
    else if (!NAME.test(name))
      onBad(name, 'a name has up to 40 letters, digits and _, and starts with a letter');
    else if (!fields.has(name) && fields.size >= MAX_FIELDS) onBad(name, `a line takes ${MAX_FIELDS} fields`);
    else {
      const safe = isSecretName(name) ? MASK : safeValue(value, mask);
      if (safe === undefined) onBad(name, 'a value is a number, a boolean, a text or a list of texts');
      else fields.set(name, safe);
    }
  }
  return Object.fromEntries(fields);
}

/** A plugin in JavaScript may give anything. */
function safeValue(value: unknown, mask: (text: string) => string): AuditFields[string] {
  if (typeof value === 'string') return mask(value);
  if (typeof value === 'boolean' || Number.isFinite(value)) return value as boolean | number;
  if (!Array.isArray(value)) return undefined;
  return value.slice(0, MAX_ITEMS).flatMap((item) => (typeof item === 'string' ? mask(item) : []));
}
