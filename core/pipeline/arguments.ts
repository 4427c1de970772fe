import type { CallerInfo } from '../model/context.js';
import type { Checked, Entry } from '../model/entry.js';
import type { JsonObject } from '../model/json.js';
import { CODES, Failure } from '../model/outcome.js';
import { withCheckLimit } from '../schema/watchdog.js';
import { bounded } from './deadline.js';
import type { CallSettings } from './host.js';
import { earlierRounds, hasEarlierRounds } from './rounds.js';
import type { Run, Stage } from './run.js';

/** Loads the earlier rounds of the call, then repairs and checks its arguments and headers. */
export const checkArguments: Stage = async (run, next) => {
  if (run.isCompletion) return next();
  const resumption = hasEarlierRounds(run) ? await earlierRounds(run) : undefined;
  if (resumption) run.resume(resumption);
  // A schema may have a refinement of its own that never ends.
  return (await bounded(run, () => check(run))) ?? next();
};

export function checkInput(
  { input }: Entry,
  sent: JsonObject,
  { checkMs, depth }: Pick<CallSettings, 'checkMs' | 'depth'>,
  caller: CallerInfo,
): Promise<Checked<JsonObject>> {
  return withCheckLimit(checkMs, () => input.check(sent, depth, undefined, caller));
}

async function check(run: Run): Promise<Failure | undefined> {
  const { entry, settings } = run;
  const { name } = entry.listing;
  const sent = entry.template ? decode(run) : copyOf(run.args);
  const args = await checkInput(entry, sent, settings, run.ctx);
  if ('problems' in args) {
    return invalid(
      `Invalid arguments for ${name}:${args.problems.map((problem) => `\n- ${problem}`).join('')}`,
    );
  }
  run.args = args.value;
  if (!entry.checkHeaders) return undefined;
  const headers = await entry.checkHeaders(run.ctx.headers, settings.depth);
  if ('problems' in headers) {
    return invalid(
      `${headers.problems.join(' ')} ${name} reads it from the HTTP request, so it must be set in the MCP ` +
        "client's connection settings; stdio has no headers.",
    );
  }
  run.headers = headers.value;
  return undefined;
}

/** A handler may change its arguments, and the next round of a call with questions must see the original ones. */
function copyOf(args: JsonObject): JsonObject {
  return Object.values(args).some((value) => typeof value === 'object') ? structuredClone(args) : { ...args };
}

function decode({ args, entry: { template, input } }: Run): JsonObject {
  const decoded = Object.entries(args).map(([name, encoded]) => {
    try {
      return [name, template?.decode(name, String(encoded), input.advertised)];
    } catch {
      throw invalid(`The URI's "${name}" has a bad percent escape. Write a plain % as %25.`);
    }
  });
  return Object.fromEntries(decoded);
}

function invalid(message: string): Failure {
  return new Failure('invalid_arguments', message, { code: CODES.invalidParams, isForModel: true });
}
