// The blocks plugin: turns away the callers that the operator has blocked, however they authenticate.
import {
  type CallerInfo,
  definePlugin,
  Hook,
  inject,
  onePerHost,
  type Plugin,
  ToolError,
  z,
} from 'flowforge-mcp';
import { BlockList } from './block-list.js';
import { Block, ListBlocks, Unblock } from './commands.js';
import { Blocks } from './service.js';

export type { Blocks };

@Hook('admit')
class RefuseBlocked {
  constructor(@inject(BlockList) private readonly blocks: BlockList) {}

  run(caller: CallerInfo): void {
    if (this.blocks.has(caller)) throw new ToolError("This caller is blocked. Ask the server's operator.");
  }
}

const plugin: Plugin = definePlugin({
  name: 'blocks',
  options: z.strictObject({ isUsed: z.boolean().default(true) }),
  providers: [
    onePerHost(BlockList, (store, log) => new BlockList(store, log)),
    Blocks,
    { token: 'sign-in:blocks', useFactory: (resolve) => resolve(Blocks) },
  ],
  exports: ['sign-in:blocks'],
  hooks: [RefuseBlocked],
  commands: [Block, Unblock, ListBlocks],
});

export default plugin;
