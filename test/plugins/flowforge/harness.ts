import flowforge from 'flowforge-mcp/flowforge';
import { createTestHost, type TestHost } from 'flowforge-mcp/testing';
import { beforeAll, expect, onTestFinished, vi } from 'vitest';
import { type StandIn, type StandInOptions, startStandIn } from '../../support/flowforge/index.js';

type Args = Record<string, unknown>;

/** A UUID that refers to nothing. */
export const NOBODY = '00000000-0000-4000-8000-00000000dead';

/** Replaces the plugin's variables, so that a developer's own never reach a test. */
export function setVariables(variables: Record<string, string> = {}): void {
  for (const name of ['API_URL', 'SERVER_URL', 'API_KEY', 'USER_TOKEN']) {
    vi.stubEnv(`FLOWFORGE_${name}`, variables[`FLOWFORGE_${name}`]);
  }
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** A stand-in that lasts for one test, which fails if anything broke `openapi.json`. */
export async function standInForTest(options: StandInOptions = { tickMs: false }) {
  const standIn = await startStandIn(options);
  onTestFinished(async () => {
    await standIn.close();
    expect(standIn.violations).toEqual([]);
  });
  return standIn;
}

/** The plugin behind a real client, for one test. */
export async function connect(options: Args) {
  const host = await createTestHost({ plugins: [{ use: flowforge, options }] });
  onTestFinished(() => host.close());
  return clientOf(host);
}

/** Tools are named without their prefix. */
function clientOf(host: TestHost) {
  const call = (tool: string, args?: Args) => host.call(`flowforge_${tool}`, args);
  return {
    host,
    call,
    /** The first block of a success. */
    async json(tool: string, args?: Args) {
      const result = await call(tool, args);
      expect(result.isError, result.text).toBeFalsy();
      return JSON.parse(result.text);
    },
    /** The text of a failure. */
    async error(tool: string, args?: Args) {
      const result = await call(tool, args);
      expect(result.isError, result.text).toBe(true);
      return result.text;
    },
    /** What the model reads about a tool, or about one of its parameters. */
    async says(tool: string, param?: string) {
      const { tools } = await host.client.listTools();
      const listed = tools.find(({ name }) => name === `flowforge_${tool}`);
      const described = param ? listed?.inputSchema.properties?.[param] : listed;
      return (described as { description: string }).description;
    },
  };
}

export async function start(options: Args = {}, standInOptions?: StandInOptions) {
  setVariables();
  const standIn = await standInForTest(standInOptions);
  const { url: apiUrl, apiKey, userToken, sample } = standIn;
  return { standIn, sample, ...(await connect({ apiUrl, apiKey, userToken, ...options })) };
}

/**
 * One host and stand-in for all the tests of a file, as starting a host takes longer than most of them. A test calls
 * the returned function instead of `start()`, which resets the stand-in. The plugin itself keeps no state.
 */
export function sharedHost() {
  let standIn: StandIn;
  let host: TestHost;
  beforeAll(async () => {
    standIn = await startStandIn({ tickMs: false });
    const { url: apiUrl, apiKey, userToken } = standIn;
    host = await createTestHost({ plugins: [{ use: flowforge, options: { apiUrl, apiKey, userToken } }] });
    return () => host.close().then(() => standIn.close());
  });
  return () => {
    standIn.reset();
    onTestFinished(() => expect(standIn.violations).toEqual([]));
    return { standIn, sample: standIn.sample, ...clientOf(host) };
  };
}

export function field(rows: Record<string, unknown>[], name: string): unknown[] {
  return rows.map((row) => row[name]);
}
