// Notices npm packages that were upgraded after their import. A reload cannot replace those; only a restart can.
import { statSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/;

/** By a package's name: the files that it was imported from, and their fingerprint then. */
const imported = new Map<string, { readonly files: readonly string[]; readonly fingerprint: string }>();

/** Records an imported file if it belongs to a package, and returns whether it does. */
export function notePackage(file: string): boolean {
  const [folder, name] = PACKAGE_FOLDER.exec(file) ?? [];
  if (!folder || !name) return false;
  const files = [file, join(folder, 'package.json')];
  if (!imported.has(name)) imported.set(name, { files, fingerprint: fingerprintOf(files) });
  return true;
}

/** The packages that have changed on disk since they were imported. */
export function upgradedPackages(): string[] {
  return [...imported]
    .filter(([, { files, fingerprint }]) => fingerprintOf(files) !== fingerprint)
    .map(([name]) => name);
}

/** Differs once one of the files has been written or replaced. */
export function fingerprintOf(files: readonly string[]): string {
  return files
    .map((file) => statSync(file, { throwIfNoEntry: false }))
    .map((stats) => stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`)
    .join();
}
