// The setup plugin: the commands that edit the config and a client's settings.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import { Add, Remove } from './commands.js';
import { Connect } from './connect/index.js';
import { optionsSchema, Switches } from './switches.js';

const plugin: Plugin = definePlugin({
  name: 'setup',
  options: optionsSchema,
  providers: [{ token: 'setup:switches', useFactory: (resolve) => resolve(Switches) }],
  exports: ['setup:switches'],
  commands: [Add, Remove, Connect],
});

export default plugin;
