/** A mistake in a config, a plugin or a command. Its message has the cause and the fix, so it needs no stack. */
export class StartupError extends Error {
  override name = 'StartupError';

  /** `config` exits with status 2; `plugin`, a rejected plugin, with 1. */
  constructor(
    readonly code: 'config' | 'plugin',
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
