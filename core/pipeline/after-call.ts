import { setImmediate } from 'node:timers/promises';
import { ExactNumber, parseJson, stringifyJson } from '../model/exact-json.js';
import type { CallResult, PluginHook } from '../model/hooks.js';
import type { JsonObject } from '../model/json.js';
import { type Answered, awaitsAnswer, errorResult, Failure, type Outcome } from '../model/outcome.js';
import { bothMasks } from '../secrets/secrets.js';
import { callOf } from './call.js';
import { bounded } from './deadline.js';
import { hookFailure } from './failures.js';
import { ResultError, toJson } from './json-checks.js';
import { maskResult } from './masking.js';
import { checkedResult } from './result.js';
import { checkResultSize } from './result-size.js';
import type { Run } from './run.js';

type Ending = Answered | Failure;

/** Gives each result, and each failure in the form of a result, to every plugin's `afterCall` hooks. */
export async function afterCall(run: Run, outcome: Outcome): Promise<Outcome> {
  if (outcome.type === 'task' || outcome.type === 'questions' || awaitsAnswer(outcome)) return outcome;
  run.end();
  // Calls that end together then make their hooks' copies one after another, and not all at once.
  await setImmediate();
  let ending: Ending = outcome;
  for (const hook of run.settings.hooks.afterCall) {
    if (ending instanceof Failure && ending.kind === 'cancelled') break;
    const before = ending;
    ending = await bounded(run, () => apply(run, hook, before)).catch((thrown) => {
      run.tooLarge = undefined;
      return hookFailure(
        run,
        hook,
        thrown,
        `${run.entry.listing.name} may have run, but its result is withheld`,
      );
    });
  }
  return run.tooLarge ? new Failure('error', run.tooLarge, { isForModel: true }) : ending;
}

async function apply(run: Run, hook: PluginHook<'afterCall'>, ending: Ending): Promise<Ending> {
  const json = stringifyJson(resultOf(ending));
  const given = parseJson(json, (digits) => new CopyableNumber(digits)) as CallResult;
  run.call ??= callOf(run);
  // A hook that changes its copy in place, and returns nothing, means that change too.
  const returned = (await hook.run(run.call, given)) ?? given;
  const subject = `The hook ${hook.className}`;
  const changed = toJson(subject, returned).replace(COPIED_NUMBER, '$1');
  if (changed === json) return ending;
  const result = parseJson(changed) as JsonObject;
  // A hook may pass on a result that is too large, but not make one.
  checkResultSize(run, subject, result, run.tooLarge !== undefined);
  const isFailure = ending instanceof Failure && result?.isError === true;
  // The SDK takes a tool's result without `content` for an empty one, which would hide a hook's mistake.
  if (run.entry.kind === 'tool' && !Array.isArray(result?.content))
    throw new ResultError(
      `${subject} ran, but gave something that is not the result of a tool in MCP. Return { ...result, content }, or nothing.`,
    );
  const checked = checkedResult(run, result, subject, isFailure ? 'tool' : undefined);
  const masked = maskResult(checked, bothMasks(run.callSecrets, hook.owner.secrets));
  if (isFailure) return withResult(ending, masked);
  const { outputSchema } = run.entry.listing;
  if (outputSchema && !masked.isError && masked.structuredContent === undefined)
    hook.owner.log.warn(
      `${hook.className} dropped the structuredContent of ${run.call.name}, so clients will reject the result`,
    );
  return { type: 'result', result: masked, outputSchema };
}

function resultOf(ending: Ending): JsonObject {
  if (ending.type === 'result') return ending.result;
  return { ...errorResult(ending), structuredContent: ending.details.data };
}

/** A JSON-RPC error stays one. It takes its message and data from the hook's result. */
function withResult({ kind, details }: Failure, result: CallResult): Failure {
  const texts = (result.content ?? []).flatMap((block) => (block.type === 'text' ? block.text : []));
  return new Failure(kind, texts.join('\n'), { ...details, result, data: result.structuredContent });
}

const NUMBER_KEY = 'flowforge-mcp/number';
const COPIED_NUMBER = new RegExp(`\\{"${NUMBER_KEY}":"(-?\\d+(?:\\.\\d+)?(?:[eE][+-]?\\d+)?)"\\}`, 'g');

/** A long number that survives `structuredClone`, a spread or `JSON.stringify`, as an object with one key. */
class CopyableNumber extends ExactNumber {
  readonly [NUMBER_KEY]: string = String(this);

  override toJSON(): string {
    const written = super.toJSON();
    return written === this[NUMBER_KEY] ? ({ ...this } as never) : written;
  }
}
