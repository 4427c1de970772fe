// The plugin behind `search: true`: a client lists three tools, with which the model finds and calls all the others.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import { CALL_READ_ONLY_TOOL, CALL_TOOL, RedirectInnerCall } from './call-tools.js';
import { FindTools } from './find-tools.js';
import { ListPinnedTools } from './listing.js';
import { OnWhereConfigured, optionsSchema } from './options.js';
import { PrepareRanking, StartRanking } from './ranking.js';

const search: Plugin = definePlugin({
  name: 'search',
  options: optionsSchema,
  providers: [StartRanking],
  metaTools: [FindTools, CALL_READ_ONLY_TOOL, CALL_TOOL],
  hooks: [OnWhereConfigured, PrepareRanking, ListPinnedTools, RedirectInnerCall],
});

export default search;
