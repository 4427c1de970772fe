// The servers that have `disabled: true` in the config or a mounted file, for the commands `disable` and `enable`.
import { inject, OPTIONS, Service, Setup, shortPath, z } from 'flowforge-mcp';
import { HOSTS_FOLLOW } from './wording.js';

interface Options {
  readonly file?: string;
  /** The `disabled` key of each server that has one in the config. */
  readonly disabled: Readonly<Record<string, boolean | undefined>>;
  readonly mounted: readonly string[];
}

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  file: z.string().optional(),
  disabled: z.record(z.string(), z.boolean().optional()).default({}),
  mounted: z.array(z.string()).default([]),
});

/** What other plugins get under the token `setup:switches`. */
@Service()
export class Switches {
  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(Setup) private readonly setup: Setup,
  ) {}

  async isOff(name: string): Promise<boolean> {
    const { disabled } = this.options;
    return (Object.hasOwn(disabled, name) ? disabled[name] : undefined) ?? this.isOffInMounted(name);
  }

  /** Gives what to tell the user, or nothing if no file disables the server. */
  async enable(name: string): Promise<{ isDone: boolean; message: string } | undefined> {
    const { file } = this.options;
    if (!file || !(await this.isOff(name))) return;
    const { editConfig, isCode } = await import('./edit/config.js');
    const setting = `"disabled: false" for ${JSON.stringify(name)} under mcpServers`;
    if (isCode(file))
      return { isDone: false, message: `${shortPath(file)} is code, so it was not changed. Set ${setting}.` };
    await editConfig(file, () => [{ path: ['mcpServers', name, 'disabled'], value: false }]);
    const message = `Set ${setting} in ${shortPath(file)}. ${HOSTS_FOLLOW}`;
    return { isDone: true, message };
  }

  private async isOffInMounted(name: string): Promise<boolean> {
    const { readAll } = await import('../client-files/read-all.js');
    const found = await readAll({
      files: this.options.mounted,
      folder: this.setup.folder,
      log: { warn() {} },
    });
    return found.get(name)?.entry.disabled === true;
  }
}
