// Sends a whole history in one push. Through Gitea's API, each commit would start its hooks anew.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const data = (text) => `data ${Buffer.byteLength(text)}\n${text}`;

/** In the language of `git fast-import`. A commit with a `branch` starts it from `main`. */
function describe({ branch, author, date, message, path, text }) {
  return [
    `commit refs/heads/${branch ?? 'main'}`,
    `committer ${author} <team@example.test> ${Date.parse(date) / 1000} +0000`,
    data(message),
    ...(branch ? ['from refs/heads/main'] : []),
    `M 644 inline ${path}`,
    data(text),
    '',
  ].join('\n');
}

export async function pushCommits(url, token, commits) {
  const cwd = mkdtempSync(join(tmpdir(), 'flowforge-git-'));
  // Without the user's own settings, such as a proxy or a hook.
  const git = (...args) => promisify(execFile)('git', args, { cwd, env: { PATH: process.env.PATH } });
  try {
    await git('init', '--bare');
    const imported = git('fast-import');
    imported.child.stdin.end(commits.map(describe).join(''));
    await imported;
    await git('-c', `http.extraHeader=Authorization: token ${token}`, 'push', '--all', url);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
