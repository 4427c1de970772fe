// The history's service must fit what the `console` command declares.
import type { Hosts } from '../../plugins/console/command/hosts-types.js';
import type { HostQueries, RunningHost } from '../../plugins/history/hosts/types.js';

export const fits = (hosts: HostQueries): Hosts<RunningHost> => hosts;
