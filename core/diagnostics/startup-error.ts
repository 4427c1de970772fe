/** A mistake in a config, a plugin or a command. Its message has the cause and the fix, so it needs no stack. */
export class StartupError extends Error {
  override name = 'StartupError';
  /** Which failure this is. It stays the same across releases, while the message may not. */
  readonly id: string;

  /** `config` exits with status 2; `plugin`, a rejected plugin, with 1. */
  constructor(
    readonly code: 'config' | 'plugin',
    message: string,
    options?: ErrorOptions & { readonly id?: string },
  ) {
    super(message, options);
    this.id = options?.id ?? (code === 'config' ? 'config-invalid' : 'plugin-rejected');
  }
}

/** The operator's mistake: in the config, a flag or a file that they name. */
export function badSetup(id: string, message: string): StartupError {
  return new StartupError('config', message, { id });
}

/** A plugin author's mistake. */
export function badPlugin(id: string, message: string): StartupError {
  return new StartupError('plugin', message, { id });
}
