// Keeps files that hold secrets out of git.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { updateFile } from './edit/file.js';
import { EditError, withLine } from './edit/tree.js';

/** Adds a name or a glob to the folder's `.gitignore`, if git would otherwise offer such a file for a commit. */
export async function ignoreInGit(folder: string, pattern: string): Promise<void> {
  const git = (...args: string[]) =>
    spawnSync('git', ['-c', 'core.fsmonitor=', ...args, '--', pattern], { cwd: folder, stdio: 'ignore' })
      .status === 0;
  const file = join(folder, '.gitignore');
  if (isInRepository(folder)) {
    if (pattern === '.env' && git('ls-files', '--error-unmatch'))
      throw new EditError('is tracked by git, so a secret would be committed. Run: git rm --cached .env');
    if (git('check-ignore', '--no-index')) return;
  } else if (!existsSync(file)) return;
  await updateFile(file, (text = '') => {
    const rules = text.split(/\r?\n/).map((line) => line.replace(/(?<=^!?)\/|\*$/g, ''));
    return rules.lastIndexOf(pattern) > rules.lastIndexOf(`!${pattern}`) ? text : withLine(text, pattern);
  });
}

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, '.git')) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}
