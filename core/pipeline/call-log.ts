import type { Logger } from 'pino';
import type { Entry } from '../model/entry.js';
import { type JsonObject, textsIn } from '../model/json.js';
import { secretsIn } from '../schema/secrets.js';
import { maskingLog } from '../secrets/log.js';
import { Secrets } from '../secrets/secrets.js';

// Each is searched for in every line, and the caller chooses how many there are and how long.
const MOST_SECRETS = 50;
const LONGEST_SECRET = 4096;

/** The log of one call. It masks the call's secret arguments, which an error's message often repeats. */
export function logOfCall(
  { owner, kind, listing, input }: Entry,
  requestId: string,
  args: JsonObject = {},
): Logger {
  const log = owner.log.child({ [kind]: listing.name, requestId });
  const texts = secretsIn(input.advertised, [], args).flatMap((value) =>
    typeof value === 'number' ? String(value) : textsIn(value).map(([, text]) => text),
  );
  if (texts.length === 0) return log;
  const secrets = new Secrets();
  for (const text of texts.slice(0, MOST_SECRETS))
    secrets.addNamed({ secret: text.slice(0, LONGEST_SECRET) });
  return maskingLog(log, secrets);
}
