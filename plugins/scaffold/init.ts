// The `init` command: makes a project with one plugin and its test.
import { readdirSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { Command, type CommandContext } from 'flowforge-mcp';
import { hostSpec } from './host-spec.js';
import { completeManifest, readManifest } from './manifest.js';
import { sampleTool } from './plugin.js';
import { projectFiles, projectManifest, SAMPLE_PLUGIN } from './project.js';
import { makeFolder, nextSteps, writeNew } from './write.js';

const CONFIG = /^(flowforge\.config\.|\.flowforgerc)/;

@Command({
  name: 'init',
  description: 'Make a project with one plugin and its test.',
  args: { '[dir]': 'its folder (default: ".")' },
  example: 'init my-server',
})
export class Init {
  async run({ input, print }: CommandContext<{ dir?: string }>): Promise<void> {
    print((await makeProject(resolve(input.dir ?? '.'))).join('\n'));
  }
}

/** Gives the lines to print. Files that are already in the folder are kept. */
async function makeProject(folder: string): Promise<string[]> {
  makeFolder(folder);
  const words = basename(folder)
    .toLowerCase()
    .match(/[a-z\d]+/g);
  const name = words?.join('-') ?? 'my-server';
  const wanted = projectManifest(name, hostSpec(folder));
  const manifest = readManifest(folder);
  const files = projectFiles(name);

  // A second config would hide the first, or be hidden by it.
  const present = readdirSync(folder);
  const hasConfig = present.some((file) => CONFIG.test(file)) || manifest?.flowforge !== undefined;
  if (hasConfig && !present.includes('flowforge.config.ts')) delete files['flowforge.config.ts'];
  if (present.some((file) => /^vitest\.config\.(?!ts$)/.test(file))) delete files['vitest.config.ts'];

  const report = manifest
    ? [...(await writeNew(folder, files)), ...(await completeManifest(folder, manifest, wanted))]
    : await writeNew(folder, { 'package.json': wanted, ...files });
  if (present.includes('tsconfig.json'))
    report.push('tsconfig.json needs "experimentalDecorators" and "emitDecoratorMetadata" set to true.');
  if (hasConfig)
    report.push("If the config lists its plugins, it needs './plugins/*' to serve what is in that folder.");
  const test = (manifest?.scripts?.test ?? 'vitest').includes('vitest') ? 'npm test' : 'npx vitest run';
  const call = `npx flowforge-mcp call ${sampleTool(SAMPLE_PLUGIN)} name=World`;
  return [...report, ...nextSteps(folder, 'npm install', test, call)];
}
