import { statSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/;

/** By a package's name: the files that it was imported from, and what they were like then. */
const imported = new Map<string, { readonly files: readonly string[]; readonly mark: string }>();

/** Notes an imported file if it is a package's, and says so. Node keeps such code for the life of the process. */
export function notePackage(file: string): boolean {
  const [folder, name] = PACKAGE_FOLDER.exec(file) ?? [];
  if (!folder || !name) return false;
  const files = [file, join(folder, 'package.json')];
  if (!imported.has(name)) imported.set(name, { files, mark: markOf(files) });
  return true;
}

/** The packages that have changed on disk since they were imported. */
export function upgradedPackages(): string[] {
  return [...imported].filter(([, { files, mark }]) => markOf(files) !== mark).map(([name]) => name);
}

/** Differs once one of the files has been written or replaced. */
export function markOf(files: readonly string[]): string {
  return files
    .map((file) => statSync(file, { throwIfNoEntry: false }))
    .map((stats) => stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`)
    .join();
}
