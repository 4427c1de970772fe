import type { ConfigInput } from 'flowforge-mcp';
import type { TestClient } from 'flowforge-mcp/testing';
import type { Message } from '../../support/clients.js';

export const LOG = Array.from({ length: 9000 }, (_, index) => `line ${index + 1} of the log, all quiet`).join(
  '\n',
);

export const ROWS = Array.from({ length: 2000 }, (_, id) => ({
  id,
  title: `Row ${id}`,
  user: { login: `u${id}` },
}));

export const keptOf = (result: Message) => result._meta?.['flowforge-mcp/result'];

export const textsOf = (result: Message): string[] =>
  result.content.flatMap(({ text }: Message) => text ?? []);

export const keys = (scopes: Record<string, string[]>): ConfigInput['auth'] => ({
  type: 'api-key',
  keys: Object.entries(scopes).map(([name, scopes]) => ({ name, secret: keyOf(name)['X-API-Key'], scopes })),
});

export const keyOf = (name: string) => ({ 'X-API-Key': `the-long-and-secret-key-of-${name}` });

/** Follows the notes from page to page, as a model would. */
export async function pagesOf({ call }: Pick<TestClient, 'call'>, args: Message) {
  const pages: string[] = [];
  for (let offset: string | undefined = '0'; offset; ) {
    const texts = textsOf(await call('read_result', { ...args, offset: Number(offset) }));
    pages.push(texts[0] as string);
    offset = /Go on with offset (\d+)/.exec(texts.slice(1).join())?.[1];
  }
  return pages;
}
