// `call --url`: calls one tool of a running host, through the bridge plugin. It reads no config.
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { type CallToolResult, ProtocolError } from '@modelcontextprotocol/client';
import { profileUrl } from '../config/address.js';
import { BRIDGE } from '../config/commands.js';
import { parseConfig } from '../config/parse.js';
import { createLog } from '../diagnostics/log.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { CODES } from '../model/outcome.js';
import { PROFILE_NAME } from '../model/profile.js';
import { Stores } from '../store/index.js';
import { connectInProcess } from '../testing/connect.js';
import { callAsTask } from '../testing/follow-task.js';
import { argumentsFor, readArguments } from './call-arguments.js';
import { rootOf } from './call-client.js';
import { type CallFlags, callAndReport } from './call-report.js';
import { tell } from './terminal.js';

const POLL_MS = 250;

export async function call(name: string, flags: CallFlags, output: Writable): Promise<number> {
  const { url = '', profile, config, mount, openapi, baseUrl } = flags;
  if (mount ?? openapi ?? baseUrl)
    throw badSetup('usage', '--url calls a running host, so leave out --mount, --openapi and --base-url.');
  if (config !== undefined) tell('Ignoring --config: call --url reads no config.');
  const given = readArguments(flags);
  const roots = (flags.root ?? ['.']).map(rootOf);
  const defaults = parseConfig({ plugins: [] });
  const log = await createLog(flags.logLevel ?? 'warn');
  const stores = new Stores(defaults, log);
  const host = await (await import(BRIDGE)).runningHost(
    { ...flags, url: profile === undefined ? url : withProfile(url, profile) },
    { limits: defaults.limits, userStore: stores.of(BRIDGE).user, log, tell },
  );
  const prepare = async () => {
    await host.connect();
    return argumentsFor(given, given.texts.size > 0 ? await host.inputSchemaOf(name) : undefined);
  };
  try {
    return await callAndReport(flags, roots, output, async (settings, options) => {
      const args = await Promise.race([prepare(), once(options.signal, 'abort').then(() => ({}))]);
      options.signal.throwIfAborted();
      const params = { name, arguments: args };
      const calling =
        host.era === '2026'
          ? callAsTask(host, settings, params, { ...options, pollMs: POLL_MS })
          : (await connectInProcess(host, settings)).callTool(params, options);
      return calling.catch(asLocalOutcome);
    });
  } finally {
    await host.close();
    await stores.close();
  }
}

/** Two errors that a call without --url reports in another way. */
function asLocalOutcome(error: unknown): CallToolResult {
  if (!(error instanceof ProtocolError)) throw error;
  const { code, message } = error;
  if (code === CODES.missingCapability) return { content: [{ type: 'text', text: message }], isError: true };
  throw code === CODES.invalidParams && /^Unknown tool/.test(message)
    ? badSetup('tool-not-found', message)
    : error;
}

function withProfile(address: string, profile: string): string {
  if (!PROFILE_NAME.test(profile)) throw badSetup('usage', "--profile takes a profile's name.");
  if (!URL.canParse(address)) return address;
  const url = new URL(address);
  return Object.assign(url, { pathname: profileUrl(url.pathname, profile) }).href;
}
