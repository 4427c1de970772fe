// The logger behind `ctx.log`.
import type { Logger } from 'pino';
import type { Entry, SecretMask } from '../model/entry.js';
import type { JsonObject } from '../model/json.js';
import { maskOfSecretsIn } from '../schema/secret-arguments.js';
import { maskingLog, withholdingLog } from '../secrets/log.js';

const TOO_MANY = 'a line is withheld, as its call has too many secret arguments to mask';

/** The log of one call. It masks the call's secret arguments and `ctx.secrets`, which an error's message often repeats. */
export function logOfCall(
  { owner, kind, listing, input }: Entry,
  requestId: string,
  args: JsonObject = {},
  added?: () => SecretMask | undefined,
): Logger {
  // Asked for each line, as a plugin may take `ctx.log` before it has been given a secret.
  const log = maskingLog(owner.log.child({ [kind]: listing.name, requestId }), () => added?.());
  const secrets = maskOfSecretsIn(input.advertised, args);
  if (secrets === 'too many') return withholdingLog(log, TOO_MANY);
  return secrets ? maskingLog(log, () => secrets) : log;
}
