// Reads what a client restricts outside a server's own entry: disabled servers, denied tools and sandboxing.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fieldsOf, type Json } from '../json.js';
import { parseFile } from './parse.js';
import type { ClientFile } from './read.js';
import { allOf, flagOf, isSet } from './values.js';

export interface Restrictions {
  readonly isOff: boolean;
  readonly excludedTools: readonly string[];
  /** The client runs in a sandbox, with every command that it starts. */
  readonly isSandboxed: boolean;
}

/** Gives the restrictions on a server, by its name. */
export async function readRestrictions(file: ClientFile): Promise<(name: string) => Restrictions> {
  const settings = [file.content, ...(await parseExisting(claudeSettingsOf(file)))];
  const switches = (await parseExisting(geminiSwitchesOf(file))).flatMap(Object.entries);
  const { mcp, tools, sandbox, allowMCPServers, excludeMCPServers, excludeTools } = file.content;
  const allowed = fieldsOf(mcp).allowed ?? allowMCPServers;
  const off = allOf(
    fieldsOf(mcp).excluded,
    excludeMCPServers,
    ...settings.map((one) => one.disabledMcpjsonServers),
    settings.flatMap((one) =>
      allOf(one.deniedMcpServers).flatMap((denied) => fieldsOf(denied).serverName ?? []),
    ),
    switches.filter(([, state]) => flagOf(fieldsOf(state).enabled) === false).map(([name]) => name),
  );
  const denied = allOf(
    fieldsOf(tools).exclude,
    excludeTools,
    ...settings.map(({ permissions }) => fieldsOf(permissions).deny),
  ).map(String);
  const isSandboxed = file.dialect === 'gemini' && isSet(fieldsOf(tools).sandbox ?? sandbox);

  return (name) => {
    const isIn = (list: unknown) =>
      allOf(list).some((one) => String(one).toLowerCase() === name.toLowerCase());
    const excludedTools = denied.flatMap((rule) => toolIn(rule, name) ?? []);
    const isOff = isIn(off) || (allowed != null && !isIn(allowed)) || excludedTools.includes('*');
    return { isOff, excludedTools, isSandboxed };
  };
}

/** The tool of this server that a rule names: `mcp__server__tool` for Claude Code, `server__tool` for Gemini. */
function toolIn(rule: string, server: string): string | undefined {
  const name = server.replace(/[^\w-]/g, '_');
  if (
    rule === `mcp__${name}` ||
    (/^mcp__[^*]*\*$/.test(rule) && `mcp__${name}__`.startsWith(rule.slice(0, -1)))
  )
    return '*';
  const prefix = [`mcp__${name}__`, `${name}__`].find((one) => rule.startsWith(one));
  return prefix && rule.slice(prefix.length);
}

function claudeSettingsOf({ path, workspace }: ClientFile): string[] {
  if (!/^\.(mcp|claude)\.json$/.test(basename(path))) return [];
  const inProject = ['settings.json', 'settings.local.json'].map((name) => join(workspace, '.claude', name));
  return [...inProject, join(homedir(), '.claude', 'settings.json')];
}

function geminiSwitchesOf({ path, dialect }: ClientFile): string[] {
  const folders = dialect === 'gemini' ? [dirname(path), join(homedir(), '.gemini')] : [];
  return folders.map((folder) => join(folder, 'mcp-server-enablement.json'));
}

function parseExisting(paths: readonly string[]): Promise<Json[]> {
  return Promise.all(paths.filter((path) => existsSync(path)).map(parseFile));
}
