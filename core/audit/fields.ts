// Bounds and masks the fields that plugins add to an audit line.
import type { AuditFields } from '../model/audit-line.js';
import type { SecretMask } from '../model/entry.js';
import { isSecretName } from '../secrets/recognize.js';
import { MASK, maskText } from './mask.js';

const MAX_FIELDS = 16;
const MAX_ITEMS = 16;
/** Not the names that the log gives a meaning to. `Audit` keeps those of the line's own fields. */
const NAME = /^(?!(?:level|pid|hostname|msg|err)$)[a-z]\w{0,39}$/i;

/** `kept` with the `added` fields. One that is `undefined` is removed, and one that does not fit is left out. */
export function withFields(
  kept: AuditFields | undefined,
  added: AuditFields,
  secrets: SecretMask | undefined,
): AuditFields {
  const fields = new Map(Object.entries(kept ?? {}));
  const mask = (text: string) => maskText(secrets?.mask(text) ?? text);
  for (const [name, value] of Object.entries(added)) {
    if (value === undefined) fields.delete(name);
    else if (NAME.test(name) && (fields.has(name) || fields.size < MAX_FIELDS)) {
      const safe = isSecretName(name) ? MASK : safeValue(value, mask);
      if (safe !== undefined) fields.set(name, safe);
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
