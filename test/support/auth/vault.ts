import {
  type Context,
  definePlugin,
  inject,
  Notifier,
  Param,
  Prompt,
  Resource,
  Tool,
  z,
} from 'flowforge-mcp';

/** Every run of this plugin's code, so that a test can show that a refused request ran none. */
export const runs: string[] = [];

function ran<T>(name: string, result: T): T {
  runs.push(name);
  return result;
}

@Tool({
  name: 'vault_whoami',
  description: 'Show what the host knows of the caller. That is its token info and its request headers.',
})
class WhoAmI {
  run({ tokenInfo, headers }: Context) {
    return ran('whoami', { tokenInfo, headers });
  }
}

@Tool({
  name: 'vault_peek',
  description: 'Say what lies inside, without touching anything. Readers may use this as often as they like.',
  scopes: ['vault:read'],
})
class Peek {
  run() {
    return ran('peek', 'gold');
  }
}

@Tool({
  name: 'vault_seal',
  description: 'Close the door for the night. Subscribers hear that the ledger, a box and the hours changed.',
  scopes: ['vault:read', 'vault:write'],
})
class Seal {
  constructor(@inject(Notifier) private readonly notifier: Notifier) {}

  run() {
    for (const uri of ['vault://ledger', 'vault://boxes/1', 'vault://hours'])
      this.notifier.resourceUpdated(uri);
    return ran('seal', 'sealed');
  }
}

const complete = () => ran('complete', ['1', '2']);

@Prompt({ name: 'vault_audit', description: 'Audit one box.', scopes: ['vault:read'] })
class Audit {
  @Param(z.string(), 'The box to audit.', { complete })
  box!: string;

  run() {
    return ran('audit', `Audit box ${this.box}.`);
  }
}

@Resource({ uri: 'vault://hours', name: 'hours' })
class Hours {
  run() {
    return ran('hours', '9 to 5');
  }
}

@Resource({ uri: 'vault://ledger', name: 'ledger', scopes: ['vault:read'] })
class Ledger {
  run() {
    return ran('ledger', '3 bars');
  }
}

@Resource({ uri: 'vault://boxes/{box}', name: 'box', scopes: ['vault:read'] })
class Box {
  @Param(z.string(), 'The box to open.', { complete })
  box!: string;

  run() {
    return ran('box', `box ${this.box}`);
  }
}

export const vault = definePlugin({
  name: 'vault',
  tools: [WhoAmI, Peek, Seal],
  prompts: [Audit],
  resources: [Hours, Ledger, Box],
});
