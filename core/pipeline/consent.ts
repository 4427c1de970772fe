import { ToolError } from '../authoring/errors.js';
import type { Entry } from '../model/entry.js';
import { preview } from '../model/json.js';
import { isSecret } from '../schema/secret-arguments.js';
import { replaceSecretsIn } from '../secrets/recognize.js';
import type { Run, Stage } from './run.js';

/** The key of the question that `tools.confirmDestructive` asks. */
export const CONSENT_KEY = 'confirm_destructive';

/** With `tools.confirmDestructive`, asks the user before a tool that may change or delete data. */
export const consent: Stage = (run, next) =>
  run.settings.confirmDestructive && mayDestroy(run.entry) ? obtainConsent(run).then(next) : next();

function mayDestroy({ kind, isMeta, listing: { annotations } }: Entry): boolean {
  // The user is asked about a meta tool's nested calls instead.
  if (isMeta) return false;
  return kind === 'tool' && annotations?.readOnlyHint !== true && annotations?.destructiveHint !== false;
}

async function obtainConsent(run: Run): Promise<void> {
  const {
    entry: { listing, input },
    args,
  } = run;
  const shown = Object.entries(input.visible?.(args) ?? args).map(
    ([key, value]) =>
      `\n${key}: ${isSecret(input.advertised, [key], value) ? '(hidden)' : replaceSecretsIn(preview(value, 500), 'argument', () => '(hidden)')}`,
  );
  const question = `Run ${listing.name}? It may change or delete data.${shown.join('')}`;
  if (!(await run.questions().confirm(question, { key: CONSENT_KEY }))) {
    run.isDenied = true;
    throw new ToolError(`The user did not agree, so ${listing.name} was not run.`);
  }
}
