import { defineResource } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { namesOf, source, testHost, tool } from '../support/test-host.js';

describe('a resource that covers a URI', () => {
  const anything = defineResource({
    name: 'linked',
    uri: 'links://all',
    unlisted: true,
    covers: () => true,
    run: () => 'covered',
  });
  const template = (more = {}) =>
    defineResource({ name: 'doc', uri: 'doc://{id}', run: () => 'by template', ...more });
  const reader = async (resources: object[], caller = {}) => {
    const plugins = [source('links', { resources: [anything] }).plugin, source('docs', { resources }).plugin];
    const { client } = await testHost({ plugins, caller });
    return async (uri: string) => (await client.readResource({ uri })).contents[0].text;
  };

  it('reads only what no template does', async () => {
    const read = await reader([template()]);
    expect([await read('doc://1'), await read('other://1')]).toEqual(['by template', 'covered']);
  });

  it("does not get round a template's scopes", async () => {
    const read = await reader([template({ scopes: ['admin'] })], { scopes: ['user'] });
    await expect(read('doc://1')).rejects.toThrow('admin');
  });

  it.each(['doc://{id}', 'doc://1'])('does not stand in for a withheld %s', async (uri) => {
    const read = await reader([template({ uri, description: 'A document.\u200b' })]);
    await expect(read('doc://1')).rejects.toThrow('not found');
  });
});

describe('a name that two servers want', () => {
  const search = (answer: string) => ({ tools: [tool('search_docs', { run: () => answer })] });
  const both = async (first: object) => {
    const early = source('early', first, { foreign: true });
    const late = source('late', search('late'), { foreign: true });
    const host = await testHost({
      plugins: [early, late].map(({ plugin }) => ({ use: plugin, prefix: '' })),
    });
    return { host, publish: early.publish };
  };

  it('goes to the first in the config, whichever starts first', async () => {
    const [quick, slow] = [await both(search('early')), await both({})];
    slow.publish(search('early'));
    expect(await namesOf(slow.host)).toEqual(await namesOf(quick.host));
    expect((await slow.host.call('search_docs')).text).toBe('early');
  });

  it("goes to the operator's own source before either, as it does in `call`", async () => {
    const server = source('server', search('server'), { foreign: true });
    const host = await testHost({
      plugins: [{ use: server.plugin, prefix: '' }, source('own', search('own')).plugin],
    });
    expect((await host.call('search_docs')).text).toBe('own');
    expect(await namesOf(host)).toHaveLength(2);
  });

  it('is not taken by a later publish', async () => {
    const { host, publish } = await both({ tools: [tool('other')] });
    publish({});
    publish(search('early'));
    expect((await host.call('search_docs')).text).toBe('late');
  });
});
