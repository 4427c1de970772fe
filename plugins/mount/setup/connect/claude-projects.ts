// Reads what Claude Code keeps for each project in its user-wide file. Mounting does not, as that file can be huge.
import { realPath } from 'flowforge-mcp';
import { allOf } from '../../client-files/values.js';
import { fieldsOf } from '../../json.js';
import { aboutFile, readText } from '../edit/file.js';
import { parseText } from '../edit/text.js';
import type { Client } from './clients.js';
import type { Settings } from './settings.js';

export interface Projects {
  /** The servers that `/mcp` has switched off in the file's project or, for the user-wide file, in any. */
  readonly off: readonly unknown[];
  /** What `claude mcp add` has put there for this folder. */
  readonly local: readonly string[];
}

export function projectsOf(client: Client, { path, content, workspace, isUserWide }: Settings): Projects {
  if (!client.hasProjects) return { off: [], local: [] };
  const file = client.userFile();
  let whole: unknown;
  try {
    whole = path === file ? content : parseText(readText(file) ?? '', 'json');
  } catch (error) {
    throw aboutFile(file, error);
  }
  const all = Object.entries(fieldsOf(fieldsOf(whole).projects));
  const here = all.filter(([folder]) => realPath(folder) === realPath(workspace));
  const offKeys = isUserWide ? ['disabledMcpServers'] : ['disabledMcpServers', 'disabledMcpjsonServers'];
  return {
    off: (isUserWide ? all : here).flatMap(([, one]) => offKeys.flatMap((key) => allOf(fieldsOf(one)[key]))),
    local: here.flatMap(([, one]) => Object.keys(fieldsOf(fieldsOf(one).mcpServers))),
  };
}
