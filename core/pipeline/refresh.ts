// The stage that has a source replace its remembered listing, before anything judges the call by that listing.
import { ToolError } from '../authoring/errors.js';
import { LOOK_AGAIN } from '../model/outcome.js';
import type { Stage } from './run.js';

export const refresh: Stage = (run, next) => {
  const { remembered, wait } = run;
  if (!remembered || !wait) return next();
  if (++wait.refreshes > 3) throw new ToolError('The call did not run.');
  return remembered.refresh(run.signal).then(() => LOOK_AGAIN);
};
