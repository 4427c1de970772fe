import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { newHolder } from '../../core/store/holder.js';
import { isDead } from '../../core/tasks/leases.js';

const withPid = (pid: number) => newHolder().replace(/\d+$/, String(pid));
const HOLDERS = {
  running: withPid(process.ppid),
  exited: withPid(spawnSync(process.execPath, ['--version']).pid),
  'of this very pid': newHolder(),
  'on another machine': `id.elsewhere.${process.ppid}`,
};

test.each<[keyof typeof HOLDERS, number | undefined, boolean, number, boolean]>([
  ['running', undefined, true, 0, true],
  ['running', 60_000, false, 60_000, false],
  ['running', 400_000, false, 60_000, true],
  ['running', 400_000, false, 0, false],
  ['exited', 0, false, 0, true],
  ['exited', 0, true, 0, false],
  ['of this very pid', 0, false, 60_000, false],
  ['of this very pid', 11_000, false, 60_000, true],
  ['on another machine', 9000, false, 60_000, false],
  ['on another machine', 11_000, false, 60_000, true],
  ['on another machine', 11_000, false, 9000, false],
  ['on another machine', 60_000, true, 60_000, false],
  ['on another machine', 400_000, true, 60_000, true],
])(
  'a host %s, silent for %s ms, connected: %s, watched for %s ms, is dead: %s',
  (who, ageMs, isConnected, watchedMs, dead) => {
    expect(isDead({ holder: HOLDERS[who], ageMs, isConnected, predatesRestart: false }, watchedMs)).toBe(
      dead,
    );
  },
);
