// The `new` command: makes a plugin with one tool and its test, in the project or as a package.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Command, type CommandContext, type Serving, shortPath, usageError } from 'flowforge-mcp';
import { hostSpec } from './host-spec.js';
import { readManifest } from './manifest.js';
import { PACKAGE_PREFIX, packageFiles } from './package.js';
import { pluginFiles, sampleTool } from './plugin.js';
import { nextSteps, scaffoldError, writeNew } from './write.js';

interface Input {
  readonly name: string;
  readonly package?: boolean;
  readonly app?: boolean;
}

// The name becomes a folder, a package, and the start of tool names, which have 64 characters at most.
const NAME = /^(?=.{1,40}$)[a-z][a-z\d]*([-_][a-z\d]+)*$/;
// Folders that `./plugins/*` skips, and the built-in plugin.
const RESERVED = ['test', 'tests', 'node_modules', 'flowforge'];

@Command({
  name: 'new',
  description: 'Make a plugin with one tool and its test.',
  args: { '<name>': "the plugin's name; it goes in plugins/NAME" },
  flags: {
    '--app': 'give the tool a page, for clients with MCP Apps',
    '--package': 'make the npm package flowforge-plugin-NAME instead',
  },
  example: ['new weather', 'new weather --package'],
})
export class New {
  async run({ input, print, serving }: CommandContext<Input>): Promise<void> {
    const name = pluginName(input.name);
    const report = input.package
      ? await makePackage(name, input)
      : await makeInProject(name, input, await serving());
    print(report.join('\n'));
  }
}

function pluginName(typed: string): string {
  const name = typed.startsWith(PACKAGE_PREFIX) ? typed.slice(PACKAGE_PREFIX.length) : typed;
  if (!NAME.test(name)) {
    throw usageError(
      `"${typed}" cannot name a plugin. Use up to 40 lower-case letters, digits and hyphens, starting with a letter, as in "order-tracker".`,
    );
  }
  if (RESERVED.includes(name))
    throw usageError(`The name "${name}" is reserved. Choose another, such as "my-${name}".`);
  return name;
}

async function makePackage(name: string, { app }: Input): Promise<string[]> {
  const folder = resolve(PACKAGE_PREFIX + name);
  refuseExisting([folder]);
  return [
    ...(await writeNew(folder, packageFiles(name, hostSpec(folder), app))),
    ...nextSteps(folder, 'npm install', 'npm test', 'npm pack'),
  ];
}

async function makeInProject(
  name: string,
  { app }: Input,
  { configFile, pluginPaths }: Serving,
): Promise<string[]> {
  const project = configFile ? dirname(configFile) : process.cwd();
  const folder = join(project, 'plugins', name);
  refuseExisting(['', '.ts', '.js', '.mjs'].map((extension) => folder + extension));
  // The new test is vitest's, and the project's script may be npm's placeholder or another runner.
  const script = configFile && readManifest(project)?.scripts?.test;
  const test = script?.includes('vitest') ? 'npm test' : 'npx vitest run';
  const report = await writeNew(folder, pluginFiles(name, app ? './greeting.html' : undefined));
  if (!configFile)
    return [
      ...report,
      'No config was found, so nothing serves it yet.',
      ...nextSteps('.', 'npx flowforge-mcp init'),
    ];
  if (!pluginPaths().includes(folder))
    report.push(`To serve it, add './plugins/${name}' to the plugins in ${shortPath(configFile)}.`);
  const call = `npx flowforge-mcp call ${sampleTool(name)} name=World`;
  return [...report, ...nextSteps(project, test, call)];
}

function refuseExisting(paths: readonly string[]): void {
  const taken = paths.find(existsSync);
  if (taken) throw scaffoldError(`${shortPath(taken)} already exists. Choose another name.`);
}
