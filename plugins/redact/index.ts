// The plugin behind `redact`: it replaces keys and personal data in all that a call sends, and refuses to write the marker back.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import { RedactNotices, RedactRecords, RedactResults } from './hooks.js';
import { LoosenOutputSchemas } from './listing.js';
import { optionsSchema } from './options.js';
import { RefuseWriteBack } from './write-back.js';

const plugin: Plugin = definePlugin({
  name: 'redact',
  options: optionsSchema,
  hooks: [RefuseWriteBack, RedactResults, RedactNotices, RedactRecords, LoosenOutputSchemas],
});

export default plugin;
