// Runs the plugins' `admit` hooks, which may turn away a caller whose credentials are good.
import { isToolError } from '../authoring/errors.js';
import type { Caller } from '../model/caller.js';
import type { Hooks } from '../model/hooks.js';

/** What to tell the caller, or `undefined` if every hook lets it in. A hook that fails turns it away. */
export function whyNotAdmitted(hooks: Hooks['admit'], { id, tokenInfo }: Caller): string | undefined {
  for (const { run, owner, className } of hooks) {
    try {
      const returned: unknown = run({ callerId: id, tokenInfo });
      if (returned instanceof Promise) returned.catch(() => {});
      if (returned !== undefined && returned !== true)
        throw new TypeError(`${className} must not be async or return a refusal. Throw a ToolError instead.`);
    } catch (err) {
      if (isToolError(err)) return owner.secrets?.mask(err.message) ?? err.message;
      owner.log.error({ err }, 'an admit hook failed');
      return "This caller's access could not be checked. The server's log has the cause.";
    }
  }
  return undefined;
}
