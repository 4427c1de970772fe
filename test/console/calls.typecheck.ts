// The history's services fit what the Overview and Calls pages declare of them.
import type { CallHistory } from '../../plugins/console/api/calls-types.js';
import type { Hosts } from '../../plugins/console/api/overview-types.js';
import type { CallQueries } from '../../plugins/history/calls/types.js';
import type { HostQueries } from '../../plugins/history/hosts/types.js';

export const calls = (real: CallQueries): CallHistory => real;
export const hosts = (real: HostQueries): Hosts => real;
