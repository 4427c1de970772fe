// The files of a new plugin: its index, one sample tool and that tool's test.
import { verbOf } from 'flowforge-mcp';
import { greetingPage } from './page.js';
import type { Files } from './write.js';

const PLAIN = {
  options: '',
  run: `run(): string {
    return \`Hello, \${this.name}!\`;
  }`,
  expectation: "expect(result.text).toBe('Hello, World!');",
};

function withApp(page: string): typeof PLAIN {
  return {
    options: `
  // The page reads the structured value. Clients without Apps get it as text.
  output: z.object({ greeting: z.string() }),
  app: { html: new URL('${page}', import.meta.url) },`,
    run: `run(): { greeting: string } {
    return { greeting: \`Hello, \${this.name}!\` };
  }`,
    expectation: "expect(result.structuredContent).toEqual({ greeting: 'Hello, World!' });",
  };
}

/** The name of a new plugin's one tool. */
export function sampleTool(plugin: string): string {
  const prefix = plugin.replaceAll('-', '_');
  const name = `${prefix}_get_greeting`;
  // In a plugin called "archive" or "todo-list", the rules would take that word for the tool's verb.
  return (verbOf(name) ?? 'get') === 'get' ? name : `get_${prefix}_greeting`;
}

/**
 * With `page`, a path from the plugin's folder, the tool has an App. The description is short and names its
 * plugin and tool, so that two new plugins pass `similar-tools`.
 */
export function pluginFiles(name: string, page?: string): Files {
  const tool = sampleTool(name);
  const { options, run, expectation } = page ? withApp(page) : PLAIN;
  return {
    ...(page && { [page]: greetingPage(name) }),
    'index.ts': `import { definePlugin } from 'flowforge-mcp';
import { GetGreeting } from './get-greeting.js';

export default definePlugin({
  name: '${name}',
  tools: [GetGreeting],
});
`,
    'get-greeting.ts': `import { Param, Tool, z } from 'flowforge-mcp';

@Tool({
  name: '${tool}',
  title: 'Get a greeting',
  description: 'Get a greeting from the ${name} plugin. Call ${tool} to get a personalized greeting.',
  annotations: { readOnlyHint: true, openWorldHint: false },${options}
})
export class GetGreeting {
  @Param(z.string().min(1), "Who to greet, e.g. 'World'.")
  name!: string;

  ${run}
}
`,
    'get-greeting.test.ts': `import { createTestHost } from 'flowforge-mcp/testing';
import { expect, onTestFinished, test } from 'vitest';
import plugin from './index.js';

test('${tool} greets by name', async () => {
  // This also runs the validator, and rejects if a tool breaks a rule.
  const host = await createTestHost({ plugins: [plugin] });
  onTestFinished(() => host.close());

  const result = await host.call('${tool}', { name: 'World' });

  ${expectation}
});
`,
  };
}

export function pluginFilesIn(folder: string, name: string, page?: string): Files {
  return Object.fromEntries(
    Object.entries(pluginFiles(name, page)).map(([file, text]) => [`${folder}/${file}`, text]),
  );
}
