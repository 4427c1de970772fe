// The plugin behind the config key `history`: it records calls and running hosts, and has the commands that read them.
import { definePlugin, onePerHost, type Plugin } from 'flowforge-mcp';
import { CallHistory } from './calls/history.js';
import { ShowHistory } from './calls/history-command.js';
import { RecordLines, RecordPayloads } from './calls/hooks.js';
import { Recorder } from './calls/recorder.js';
import { ShowUsage } from './calls/usage-command.js';
import { type Options, optionsSchema } from './options.js';
import { ShowPlan } from './plan/command.js';

export type * from './calls/types.js';
export type * from './hosts/types.js';

const history: Plugin = definePlugin({
  name: 'history',
  options: optionsSchema,
  optionalDependsOn: ['flowforge-mcp/history/hosts'],
  providers: [
    onePerHost(Recorder, (store, log) => new Recorder(store, log)),
    CallHistory,
    { token: 'history:calls', useFactory: (resolve) => resolve(CallHistory) },
    { token: 'history:recorder', useFactory: (resolve) => resolve(Recorder) },
  ],
  exports: ['history:calls', 'history:recorder'],
  hooks: [RecordLines, RecordPayloads],
  unused: ({ payloads }: Options) => [payloads ? RecordLines : RecordPayloads],
  commands: [ShowHistory, ShowUsage, ShowPlan],
});

export default history;
