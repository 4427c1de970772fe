// The `add` command: tries a server or an API, and writes its entry into the config.
import { dirname } from 'node:path';
import {
  Command,
  type CommandContext,
  type EditableConfig,
  Inventory,
  inject,
  usageError,
} from 'flowforge-mcp';
import type { Json } from '../../json.js';
import { checkConfigEdits, editConfig, isCode } from '../edit/config.js';
import { type Edit, valueAt } from '../edit/text.js';
import {
  entriesOf,
  isDisabled,
  keepingPlugins,
  nextCommand,
  SECTIONS,
  secretsNote,
  shownPath,
} from '../entries.js';
import { envFileOf, type Moved, moveSecrets } from '../env-file.js';
import { linesToPaste } from '../paste.js';
import { type AddInput, entryOf } from './entry.js';
import { tryEntry } from './trial.js';

@Command({
  name: 'add',
  description: 'Try an MCP server or an API, and add it to the config.',
  args: {
    '<name>': 'its name, which its tools are prefixed with',
    '[command...]': 'after --, the command that starts it',
  },
  flags: {
    '--url <url>': "a remote server's address",
    '--openapi <spec>': "an API's OpenAPI document, a path or a URL",
    '--base-url <url>': "the API's address (default: its first server)",
    '-e, --env <pair>...': "a command's variable, as NAME=VALUE; may be repeated",
    '-H, --header <header>...': 'a header to send, as "Name: value"; may be repeated',
    '--cwd <folder>': 'where the command starts',
  },
  example: 'add time -- uvx mcp-server-time',
  editsConfig: true,
})
export class Add {
  constructor(@inject(Inventory) private readonly inventory: Inventory) {}

  async run(ctx: CommandContext<AddInput>): Promise<void> {
    const config = await ctx.config();
    const { file } = config;
    const { name } = ctx.input;
    const { section, entry } = entryOf(ctx.input, dirname(file));
    const kept = keepingPlugins(config);
    const editsFor = (value: Json): Edit[] => [...kept.edits, { path: [section, name], value }];
    await this.refuseTaken(config, name);
    if (!isCode(file)) await checkConfigEdits(file, editsFor(entry));
    const report = await tryEntry(config, { name, section, entry }, ctx.tell);
    if (report) ctx.print(report);

    let moved: Moved = { entry, variables: {} };
    if (isCode(file)) {
      moved = await moveSecrets(file, name, entry);
      ctx.print(
        `${shownPath(file)} is code, so it was not changed. Paste this into its config, joining any key that it already has:\n`,
      );
      ctx.print(`${linesToPaste(editsFor(moved.entry))}\n`);
    } else {
      await editConfig(file, async (written) => {
        if (SECTIONS.some((one) => valueAt(written, [one, name]) !== undefined))
          throw usageError(`Another command has just added "${name}". Choose another name.`);
        // The variables come first, so that a host that is watching never finds them unset.
        moved = await moveSecrets(file, name, entry);
        return editsFor(moved.entry);
      });
      ctx.audit({ server: name, config: file });
      ctx.print(`Added ${name} to ${shownPath(file)}.`);
    }
    const mistake = isCode(file) ? undefined : await config.mistake();
    const notes = [
      secretsNote(envFileOf(file), moved.variables),
      kept.note,
      !report && `It asks for OAuth. Sign in with: ${nextCommand(config, 'login', name)}`,
      config.isLocked &&
        `The config has a lock. Accept the new tools with: ${nextCommand(config, 'lock', name)}`,
    ];
    for (const note of notes) if (note) ctx.print(note);
    if (mistake) ctx.tell(`A host cannot start with this config yet. ${mistake}`);
  }

  private async refuseTaken(config: EditableConfig, name: string): Promise<void> {
    const [, place] = (await entriesOf(config)).findLast(([key]) => key === name) ?? [];
    if (place) {
      const fix = isDisabled(place.entry)
        ? `It is disabled. Choose another name, or run: ${nextCommand(config, 'enable', name)}`
        : place.kind === 'own'
          ? `Choose another name, or first run: ${nextCommand(config, 'remove', name)}`
          : 'Choose another name, or first remove it there.';
      throw usageError(`The name "${name}" is already taken, in ${shownPath(place.file)}. ${fix}`);
    }
    // A plugin that cannot be loaded here must not stop the command.
    const { tools = [], unknown = [] } = (await this.inventory.tools().catch(() => undefined)) ?? {};
    if (unknown.includes(name) || tools.some(({ plugin, isMeta }) => plugin === name && !isMeta))
      throw usageError(`The name "${name}" is already taken by a plugin. Choose another name.`);
  }
}
