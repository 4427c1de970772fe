import { readFileSync } from 'node:fs';
import { arch, availableParallelism, cpus, totalmem, type } from 'node:os';
import { pathOf } from '../launch.js';
import { table } from './markdown.js';

const manifest = (path) => JSON.parse(readFileSync(pathOf(`${path}/package.json`), 'utf8'));

export function settingTable({ rounds, seconds }, elapsedMs) {
  const packages = Object.keys(manifest('.').dependencies).map((name) => `node_modules/${name}`);
  const memory = Math.round(totalmem() / 2 ** 30);
  return table(
    'Machine and versions',
    ['What', 'Is'],
    [
      ['Machine', `${cpus()[0]?.model}, ${availableParallelism()} cores, ${memory} GiB, ${type()} ${arch()}`],
      ['Node', process.versions.node],
      ['Run', `--rounds ${rounds} --seconds ${seconds}, ${Math.round(elapsedMs / 1000)} s in all`],
      ...['../..', ...packages].map(manifest).map(({ name, version }) => [`\`${name}\``, version]),
    ],
  );
}
