// The plugin behind the config's `profiles`: a smaller list of tools for each team, at a URL of its own.

import { definePlugin, Hook, inject, OPTIONS, type Plugin, type Profile } from 'flowforge-mcp';
import { CheckIncludes, exclusionsOf } from './check.js';
import { filterOf, prefixFilterOf } from './filter.js';
import { type Options, optionsSchema } from './options.js';

@Hook('profiles')
class DeclareProfiles {
  constructor(@inject(OPTIONS) private readonly options: Options) {}

  run(): Profile[] {
    return Object.entries(this.options.profiles).map(([name, { tools, scopes, instructions }]) => ({
      name,
      scopes,
      instructions,
      includes: tools && filterOf(tools),
      mayInclude: tools && prefixFilterOf(tools),
    }));
  }
}

const profiles: Plugin = definePlugin({
  name: 'profiles',
  options: optionsSchema,
  hooks: [DeclareProfiles, CheckIncludes],
  guards: exclusionsOf,
});

export default profiles;
