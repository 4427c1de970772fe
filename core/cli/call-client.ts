// The MCP client of `call`: it shows a tool's progress and log lines, and answers its questions.
import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ElicitRequestParams, Root } from '@modelcontextprotocol/client';
import { badSetup } from '../diagnostics/startup-error.js';
import { stringifyJson } from '../model/exact-json.js';
import type { ClientSettings } from '../testing/connect.js';
import { FormPrompter } from './form-prompter.js';
import type { ProgressDisplay } from './progress.js';
import { tell } from './terminal.js';

export function clientSettings(roots: Root[], display: ProgressDisplay): ClientSettings {
  const { stdin, stderr } = process;
  const prompter = stdin.isTTY && stderr.isTTY ? new FormPrompter(stdin, stderr) : undefined;
  return {
    capabilities: { roots: {}, ...(prompter && { elicitation: { form: {} } }) },
    isExact: true,
    answer({ method, params }) {
      if (method === 'roots/list') return { roots };
      display.clear();
      const request = params as ElicitRequestParams;
      return prompter && 'requestedSchema' in request ? prompter.ask(request) : { action: 'decline' };
    },
    onLog({ level, data }) {
      display.clear();
      tell(`${level}: ${typeof data === 'string' ? data : stringifyJson(data)}`);
    },
  };
}

export function rootOf(folder: string): Root {
  const path = resolve(folder);
  // "PATH/." exists only if PATH is a folder.
  if (!existsSync(`${path}/.`)) throw badSetup('usage', `--root ${folder} is not a folder.`);
  return { uri: pathToFileURL(path).href, name: basename(path) };
}
