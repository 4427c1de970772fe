// A host with two plugins, and a profile that has part of one of them.
import { type ConfigInput, definePrompt, defineResource, type Publication } from 'flowforge-mcp';
import { type Message, modern, startReloadable } from '../../support/clients.js';
import { source, tool } from '../../support/test-host.js';

export const TASKS = { extensions: { 'io.modelcontextprotocol/tasks': {} } };
export const PROFILES = { support: { tools: { include: ['crm_*'], exclude: ['crm_delete'] } } };

const secretOf = (name: string) => `${name}-0123456789-0123456789-0123456789`;
export const as = (name: string) => ({ authorization: `Bearer ${secretOf(name)}` });
export const AUTH = {
  type: 'api-key' as const,
  keys: Object.entries({ agent: ['support'], lead: ['support', 'lead'], guest: [] }).map(
    ([name, scopes]) => ({
      name,
      scopes,
      secret: secretOf(name),
    }),
  ),
};

function publication(name: string, tools: Publication['tools']): Publication {
  return {
    tools,
    prompts: [definePrompt({ name: `${name}_hint`, complete: () => [name], run: () => name })],
    resources: [defineResource({ uri: `${name}://file`, name: `${name}_file`, run: () => name })],
    instructions: `About ${name}.`,
  };
}

export const crmWith = (...more: NonNullable<Publication['tools']>) =>
  publication('crm', [
    tool('crm_find', { annotations: { readOnlyHint: true } }),
    tool('crm_delete'),
    ...more,
  ]);
export const hrWith = (...more: NonNullable<Publication['tools']>) =>
  publication('hr', [tool('hr_pay'), ...more]);

export async function start(config: ConfigInput = {}, first = crmWith()) {
  const [crm, hr] = [source('crm', first), source('hr', hrWith())];
  const host = await startReloadable({
    preset: 'essential',
    profiles: PROFILES,
    ...config,
    plugins: [crm.plugin, hr.plugin, ...(config.plugins ?? [])],
  });
  return { ...host, support: `${host.url}/support`, crm, hr };
}

export const namesIn = (listings: { name: string }[]) => listings.map(({ name }) => name);

export async function toolsAt(url: string, headers = {}) {
  return namesIn((await modern(url).ask('tools/list', {}, headers)).result.tools);
}

export const call = (url: string, name: string, headers = {}, args = {}) =>
  modern(url).ask('tools/call', { name, arguments: args }, headers);

export const askTask = (url: string, method: string, { taskId }: Message, headers = {}) =>
  modern(url, TASKS).ask(method, { taskId }, { 'mcp-name': taskId, ...headers });
