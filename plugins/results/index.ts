// The plugin behind `results: true`: a large result is kept in the store, and the model gets a preview of it.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import { CutLargeResults } from './cut.js';
import { ListWithoutOutputSchemas } from './listing.js';
import { OnWhereConfigured, optionsSchema } from './options.js';
import { ReadResult } from './read-result.js';

const results: Plugin = definePlugin({
  name: 'results',
  options: optionsSchema,
  metaTools: [ReadResult],
  hooks: [OnWhereConfigured, CutLargeResults, ListWithoutOutputSchemas],
});

export default results;
