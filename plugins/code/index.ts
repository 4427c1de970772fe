// The plugin behind `code: true`: a model writes a script that calls tools, and gets only its output.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import { OnWhereConfigured, optionsSchema } from './options.js';
import { DescribeWhatIsOn, RunCode, RunReadOnlyCode } from './tools.js';

const code: Plugin = definePlugin({
  name: 'code',
  options: optionsSchema,
  metaTools: [RunReadOnlyCode, RunCode],
  hooks: [OnWhereConfigured, DescribeWhatIsOn],
});

export default code;
