import {
  definePlugin,
  defineTool,
  inject,
  type Plugin,
  type Publication,
  Publisher,
  Service,
} from 'flowforge-mcp';
import { createTestHost, type TestClient, type TestHostOptions } from 'flowforge-mcp/testing';
import { onTestFinished, vi } from 'vitest';
import type { LogLine } from './auth/log.js';
import { DESCRIPTION } from './shop.js';

export const BOTH_ERAS = ['2025', '2026'] as const;

/** A silent test host, closed after the test. Its tools may all have one description. */
export async function testHost(options: TestHostOptions) {
  const host = await createTestHost({
    log: { level: 'silent' },
    rules: { 'similar-tools': 'off' },
    ...options,
  });
  onTestFinished(host.close);
  return host;
}

/** A tool that passes the rules, and by default returns its own name. */
export function tool(name: string, more: Partial<Parameters<typeof defineTool>[0]> = {}) {
  return defineTool({ name, description: DESCRIPTION, run: () => name, ...more });
}

/** A plugin with one source, which publishes `first` when it starts and then whatever the test hands it. */
export function source(name: string, first: Publication = {}, more: Partial<Plugin> = {}) {
  const publishers: Publisher[] = [];
  @Service()
  class Source {
    constructor(@inject(Publisher) private readonly publisher: Publisher) {}

    init() {
      publishers.push(this.publisher);
      this.publisher.publish(first);
    }
  }
  return {
    plugin: definePlugin({ name, sources: [Source], ...more }),
    publish: (publication: Publication) => publishers.at(-1)?.publish(publication),
    starts: () => publishers.length,
  };
}

export async function toolsOf({ client }: Pick<TestClient, 'client'>) {
  return (await client.listTools()).tools;
}

export async function namesOf(host: Pick<TestClient, 'client'>) {
  return (await toolsOf(host)).map(({ name }) => name);
}

/** Takes what hosts in this process log, until the test ends. */
export function capturedLog() {
  const lines: LogLine[] = [];
  const spy = vi.spyOn(process.stderr, 'write').mockImplementation((text) => {
    if (String(text).startsWith('{')) lines.push(JSON.parse(String(text)));
    return true;
  });
  onTestFinished(() => spy.mockRestore());
  return { lines, matching: (pattern: RegExp) => lines.filter(({ msg }) => pattern.test(msg)) };
}

/** A promise that the test settles. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
