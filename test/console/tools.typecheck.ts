// The services of the history fit what the console's routes for tools ask of them.
import type { ToolSwitches, UsageSource } from '../../plugins/console/api/tool-rows.js';
import type { CallQueries } from '../../plugins/history/calls/types.js';
import type { DisabledTools } from '../../plugins/history/disabled/service.js';

export const usage = (real: CallQueries): UsageSource => real;
export const switches = (real: DisabledTools): ToolSwitches => real;
