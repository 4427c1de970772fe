// The `new` command: makes a plugin with one tool and its test, in the project or as a package.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { readConfig } from '../config/read.js';
import type { Config } from '../config/schema.js';
import { shortPath } from '../diagnostics/location.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { findPlugins } from '../loader/find.js';
import { hostSpec } from './scaffold/host-spec.js';
import { readManifest } from './scaffold/manifest.js';
import { PACKAGE_PREFIX, packageFiles } from './scaffold/package.js';
import { pluginFiles, sampleTool } from './scaffold/plugin.js';
import { nextSteps, writeNew } from './scaffold/write.js';

export interface NewFlags {
  readonly config?: string;
  readonly package?: boolean;
  readonly app?: boolean;
}

// The name becomes a folder, a package, and the start of tool names, which have 64 characters at most.
const NAME = /^(?=.{1,40}$)[a-z][a-z\d]*([-_][a-z\d]+)*$/;
// Folders that `./plugins/*` skips, and the built-in plugin.
const RESERVED = ['test', 'tests', 'node_modules', 'flowforge'];

export async function newPlugin(typed: string, flags: NewFlags, output: Writable): Promise<number> {
  const name = typed.startsWith(PACKAGE_PREFIX) ? typed.slice(PACKAGE_PREFIX.length) : typed;
  if (!NAME.test(name)) {
    throw badSetup(
      'usage',
      `"${typed}" cannot name a plugin. Use up to 40 lower-case letters, digits and hyphens, starting with a letter, as in "order-tracker".`,
    );
  }
  if (RESERVED.includes(name))
    throw badSetup('usage', `The name "${name}" is reserved. Choose another, such as "my-${name}".`);
  const report = flags.package
    ? await makePackage(name, flags)
    : await makeInProject(name, flags, await readConfig(flags.config));
  output.write([...report, ''].join('\n'));
  return 0;
}

async function makePackage(name: string, { app }: NewFlags): Promise<string[]> {
  const folder = resolve(PACKAGE_PREFIX + name);
  refuseExisting([folder]);
  return [
    ...(await writeNew(folder, packageFiles(name, hostSpec(folder), app))),
    ...nextSteps(folder, 'npm install', 'npm test', 'npm pack'),
  ];
}

async function makeInProject(name: string, { app }: NewFlags, config: Config): Promise<string[]> {
  const folder = join(config.folder, 'plugins', name);
  refuseExisting(['', '.ts', '.js', '.mjs'].map((extension) => folder + extension));
  // The new test is vitest's, and the project's script may be npm's placeholder or another runner.
  const script = config.file && readManifest(config.folder)?.scripts?.test;
  const test = script?.includes('vitest') ? 'npm test' : 'npx vitest run';
  const report = await writeNew(folder, pluginFiles(name, app ? './greeting.html' : undefined));
  if (!config.file)
    return [
      ...report,
      'No config was found, so nothing serves it yet.',
      ...nextSteps('.', 'npx flowforge-mcp init'),
    ];
  if (!findPlugins(config, config.plugins).some(({ path }) => path === folder))
    report.push(`To serve it, add './plugins/${name}' to the plugins in ${shortPath(config.file)}.`);
  const call = `npx flowforge-mcp call ${sampleTool(name)} name=World`;
  return [...report, ...nextSteps(config.folder, test, call)];
}

function refuseExisting(paths: readonly string[]): void {
  const taken = paths.find(existsSync);
  if (taken) throw badSetup('scaffold-failed', `${shortPath(taken)} already exists. Choose another name.`);
}
