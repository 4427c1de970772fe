import { type ConfigInput, type CredentialRequest, ToolError } from 'flowforge-mcp';
import { bearer } from '../../support/auth/guard.js';
import { type Claims, secretToken } from '../../support/auth/issuer.js';
import { type Message, modern, textOf } from '../../support/clients.js';
import { guard } from '../../support/hooks.js';
import { AUTH } from '../../tasks/client.js';
import { mount } from './gateway.js';

type Stored = string | ((request: CredentialRequest) => string | Promise<string>);

export const linkFor = (name: string) => `Open https://example.com/connect/${name} to go on.`;

/** A host that mounts this entry as `up`. Each person's one credential is in `stored`, under their name. */
export async function mountForPeople(entry: Message, stored: Record<string, Stored>, more: ConfigInput = {}) {
  const asked: CredentialRequest[] = [];
  const vault = guard('credential', (request: CredentialRequest) => {
    const name = request.tokenInfo?.sub ?? '';
    const value = stored[name];
    asked.push(request);
    if (!value) throw new ToolError(linkFor(name));
    return typeof value === 'string' ? value : value(request);
  });
  const headersOf = async (sub: string, claims?: Claims) => bearer(await secretToken({ sub, ...claims }));
  const config = { auth: AUTH, plugins: [vault], store: ':memory:', limits: { shutdownMs: 1 }, ...more };
  const gateway = await mount({ up: entry }, config, await headersOf('operator'));
  const ask = async (name: string, method: string, params: Message, claims?: Claims) =>
    modern(gateway.url).ask(method, params, await headersOf(name, claims));
  return {
    ...gateway,
    asked,
    ask,
    headersOf,
    /** The text of the result of this person's call. */
    as: async (name: string, tool = 'up_work', args: Message = {}, claims?: Claims) =>
      textOf((await ask(name, 'tools/call', { name: tool, arguments: args }, claims)).result),
  };
}
