// One tool for everyone who has signed in, and one that needs a scope.
import { type Context, definePlugin, Tool } from 'flowforge-mcp';

const FILLER = 'It exists to test signing in, and it changes nothing.';

@Tool({ name: 'desk_get_caller', description: `Say who the caller is to the host. ${FILLER}` })
class GetCaller {
  run({ tokenInfo }: Context) {
    return { iss: tokenInfo?.iss, sub: tokenInfo?.sub, email: tokenInfo?.email };
  }
}

@Tool({ name: 'desk_get_balance', description: `Give the company's balance. ${FILLER}`, scopes: ['finance'] })
class GetBalance {
  run() {
    return { balance: 7 };
  }
}

export default definePlugin({ name: 'desk', tools: [GetCaller, GetBalance] });
