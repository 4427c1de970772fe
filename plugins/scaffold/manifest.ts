// Reads a project's package.json, and adds the scripts and dependencies that `init` needs.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { EncodingError, jsonProblem, parseJson, readTextFile, shortPath, stringifyJson } from 'flowforge-mcp';
import { scaffoldError, writeWhole } from './write.js';

const SECTIONS = ['scripts', 'dependencies', 'devDependencies'] as const;

export type Manifest = Record<string, unknown> &
  Partial<Record<(typeof SECTIONS)[number], Record<string, string>>>;

export function readManifest(folder: string): Manifest | undefined {
  const file = join(folder, 'package.json');
  if (!existsSync(file)) return undefined;
  let text = '{}';
  try {
    text = readTextFile(file);
    const manifest = parseJson(text);
    if (manifest && Object.getPrototypeOf(manifest) === Object.prototype) return manifest as Manifest;
  } catch (error) {
    if (error instanceof EncodingError) throw scaffoldError(`${shortPath(file)} ${error.message}`);
  }
  throw scaffoldError(
    `${shortPath(file)} is not a JSON object${jsonProblem(text)}. Correct it, or remove it.`,
  );
}

export function dependencyOf(manifest: Manifest | undefined, name: string): string | undefined {
  return manifest?.dependencies?.[name] ?? manifest?.devDependencies?.[name];
}

/**
 * Adds what an existing package.json lacks, and changes no value in it. One that does not depend on the host
 * may be any project's, so it is left alone and the report has the command instead.
 */
export async function completeManifest(
  folder: string,
  manifest: Manifest,
  wanted: Manifest,
): Promise<string[]> {
  const file = join(folder, 'package.json');
  // Only dependencies, as after `npm install` in an empty folder.
  const isBare = Object.keys(manifest).every((key) => /^(dev)?dependencies$/i.test(key));
  const completed: Manifest = isBare ? { ...wanted, ...manifest } : { ...manifest };
  const missing: string[] = [];
  for (const section of SECTIONS) {
    const lacking = Object.entries(wanted[section] ?? {}).filter(
      ([key]) =>
        (section === 'scripts' ? manifest.scripts?.[key] : dependencyOf(manifest, key)) === undefined,
    );
    missing.push(...lacking.map(([key, value]) => JSON.stringify(`${section}.${key}=${value}`)));
    completed[section] = { ...manifest[section], ...Object.fromEntries(lacking) };
  }

  if (missing.length === 0) return [`kept     ${shortPath(file)}`];
  if (!dependencyOf(manifest, 'flowforge-mcp'))
    return [`kept     ${shortPath(file)}`, `Add what it lacks with: npm pkg set ${missing.join(' ')}`];
  const indent = /^[ \t]+/m.exec(readTextFile(file))?.[0] ?? 2;
  await writeWhole(file, `${stringifyJson(completed, indent)}\n`);
  return [`added to ${shortPath(file)} the scripts and devDependencies that it lacked`];
}
