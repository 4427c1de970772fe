import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { project, writeFiles } from '../../../support/process.js';
import { here } from '../gateway.js';

export const tool = (name: string, description = `Reads the note called ${name}.`) => ({
  name,
  description,
  inputSchema: { type: 'object' },
  annotations: { readOnlyHint: true },
});

export const PLAN = {
  instructions: 'Read before you write.',
  tools: [tool('read')],
  prompts: [{ name: 'greet', description: 'Greets someone.', arguments: [{ name: 'who' }] }],
  resources: [{ name: 'index', uri: 'note://index' }],
  resourceTemplates: [{ name: 'note', uriTemplate: 'note://notes/{id}' }],
};

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** A folder in which server.mjs runs. */
export function notesServer(changes: object = {}) {
  const folder = project();
  const write = (name: string, text = '') => writeFiles(folder, { [name]: text });
  const lines = (name: string) =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8').trim().split('\n') : [];
  const change = (more: object) => write('server.json', JSON.stringify({ ...PLAN, ...more }));
  const starts = () => lines('starts').map(Number);
  change(changes);
  return {
    folder,
    store: join(folder, 'store.db'),
    entry: { command: process.execPath, args: [here('lazy/server.mjs')], cwd: folder },
    write,
    change,
    starts,
    running: () => starts().filter(isAlive),
    calls: () => lines('calls'),
    /** Keeps the server from finishing this, until the function that it returns is called. */
    hold(what: 'start' | 'call') {
      write(`hold-${what}`);
      return () => rmSync(join(folder, `hold-${what}`));
    },
  };
}
