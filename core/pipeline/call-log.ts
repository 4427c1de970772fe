// The logger behind `ctx.log`.
import type { Logger } from 'pino';
import type { Entry, SecretMask } from '../model/entry.js';
import { type JsonObject, textsIn } from '../model/json.js';
import { secretsIn } from '../schema/secret-arguments.js';
import { maskingLog, withholdingLog } from '../secrets/log.js';
import { Secrets } from '../secrets/secrets.js';

// Each secret is searched for in every log line, and the caller chooses their number and length, so both are bounded.
const MAX_SECRETS = 50;
/** A longer secret counts as several. */
const PIECE = /.{1,4096}/gs;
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
  const texts = secretsIn(input.advertised, [], args).flatMap((value) =>
    typeof value === 'number' ? String(value) : textsIn(value).map(([, text]) => text),
  );
  if (texts.length === 0) return log;
  const pieces = new Set(texts.flatMap((text) => text.match(PIECE) ?? []));
  if (pieces.size > MAX_SECRETS) return withholdingLog(log, TOO_MANY);
  const secrets = new Secrets();
  for (const secret of pieces) secrets.addNamed({ secret });
  return maskingLog(log, () => secrets);
}
