// The plugin behind the commands `disable` and `enable`: it stops serving the tools that the operator has named.
import { Command, definePlugin, type Plugin } from 'flowforge-mcp';

@Command({ name: 'disable', description: 'Not built yet.' })
class Unbuilt {
  run(): number {
    return 1;
  }
}

const disabled: Plugin = definePlugin({ name: 'disabled', commands: [Unbuilt] });

export default disabled;
