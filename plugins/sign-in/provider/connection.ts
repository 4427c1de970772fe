// Loads the client of the identity provider at its first use, so that a host without `oidc` never does.
import { inject, OPTIONS, Service } from 'flowforge-mcp';
import type { OidcOptions, Options } from '../options.js';
import type { ProviderClient } from './client.js';

@Service()
export class Connection {
  private loaded: Promise<ProviderClient> | undefined;

  constructor(@inject(OPTIONS) private readonly all: Options) {}

  get options(): OidcOptions {
    if (!this.all.oidc) throw new Error('auth has no entry of type "oidc".');
    return this.all.oidc;
  }

  client(): Promise<ProviderClient> {
    const { options } = this;
    this.loaded ??= import('./client.js').then(({ ProviderClient }) => new ProviderClient(options));
    return this.loaded;
  }
}
