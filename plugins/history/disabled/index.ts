// The plugin behind the commands `disable` and `enable`: it stops serving the tools and servers that the operator has named.
import {
  definePlugin,
  type Finding,
  formatTime,
  Hook,
  Inventory,
  inject,
  LOGGER,
  type Logger,
  type OfferedTool,
  onePerHost,
  type Plugin,
  Setup,
  Store,
  z,
} from 'flowforge-mcp';
import { Enable, ListDisabled } from './commands.js';
import { Disable } from './disable-command.js';
import { DisabledList } from './disabled-list.js';
import { answer } from './matches.js';
import { quoted } from './patterns.js';
import { DisabledTools } from './service.js';
import type { DisabledRow } from './table.js';

@Hook('withhold')
class WithholdDisabled {
  constructor(
    @inject(DisabledList) private readonly disabled: DisabledList,
    @inject(Inventory) private readonly inventory: Inventory,
    @inject(Store) private readonly store: Store,
    @inject(Setup) private readonly setup: Setup,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  init(): void {
    if (!this.setup.isServing) return;
    // One listener is enough, though the old and the new hook overlap in a reload.
    this.disabled.onChange = (added) => {
      this.inventory.refresh();
      this.logState();
      for (const row of added.filter(({ kind }) => kind !== 'plugin'))
        answer(row, this.inventory, this.store).catch((err) =>
          this.log.debug({ err }, 'no matches were reported'),
        );
    };
    if (this.disabled.rows.length > 0) this.logState();
  }

  run(tool: OfferedTool): Pick<Finding, 'rule' | 'message' | 'fix'> | undefined {
    const [row] = this.disabled.covering(tool);
    return (
      row && {
        rule: 'disabled',
        message: `It is disabled: ${reasonOf(row)}`,
        fix: 'To serve it again, use `flowforge-mcp enable`.',
      }
    );
  }

  private logState(): void {
    const disabled = this.disabled.rows.map(({ pattern }) => pattern);
    this.log.info({ disabled }, disabled.length > 0 ? 'some tools are disabled' : 'no tool is disabled');
  }
}

@Hook('withholdPlugin')
class StopDisabled {
  constructor(@inject(DisabledList) private readonly disabled: DisabledList) {}

  run(name: string): string | undefined {
    const row = this.disabled.rows.find(({ kind, pattern }) => kind === 'plugin' && pattern === name);
    return row && `${reasonOf(row)} To serve it again, run: flowforge-mcp enable ${quoted([row])}`;
  }
}

function reasonOf(row: DisabledRow): string {
  return `${row.disabled_by} disabled ${quoted([row])} at ${formatTime(row.disabled_at)}.`;
}

const disabled: Plugin = definePlugin({
  name: 'disabled',
  options: z.strictObject({ isUsed: z.boolean().default(true), hasConfig: z.boolean().default(true) }),
  providers: [
    onePerHost(DisabledList, (store, log) => new DisabledList(store, log)),
    DisabledTools,
    { token: 'history:disabled', useFactory: (resolve) => resolve(DisabledTools) },
  ],
  optionalDependsOn: ['flowforge-mcp/mount/setup'],
  exports: ['history:disabled'],
  hooks: [WithholdDisabled, StopDisabled],
  commands: [Disable, Enable, ListDisabled],
});

export default disabled;
