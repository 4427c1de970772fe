// Implements the `Site` service, from the config's `http` and the address that the host listens on.
import type { Site } from '../authoring/host-services.js';
import {
  bareUrl,
  isLoopback,
  listenOrigin,
  publicBase,
  publicEndpoint,
  publicSse,
  splitProfileUrl,
} from '../config/address.js';
import type { Config } from '../config/schema.js';

export class HostSite implements Site {
  private origin: string;
  readonly name: string;
  private resolveListening!: () => void;
  readonly listening: Promise<void> = new Promise((resolve) => {
    this.resolveListening = resolve;
  });

  constructor(
    private readonly config: Pick<Config, 'name' | 'http'>,
    private readonly hasProfile: (name: string) => boolean = () => false,
  ) {
    this.name = config.name;
    this.origin = listenOrigin(config.http);
  }

  /** Called once the host listens, since `http.port` may be 0. */
  listensAt(origin: string): void {
    this.origin = origin;
    this.resolveListening();
  }

  get baseUrl(): string {
    return publicBase(this.config.http, this.origin);
  }

  get endpointUrl(): string {
    return publicEndpoint(this.config.http, this.origin);
  }

  isEndpoint(url: string): boolean {
    const { http } = this.config;
    const endpoints = [this.endpointUrl, ...(http.sse ? [publicSse(http, this.origin)] : [])];
    return endpoints.map(bareUrl).includes(this.spelling(url)) || this.profileAt(url) !== undefined;
  }

  profileAt(url: string): string | undefined {
    const split = splitProfileUrl(this.spelling(url));
    return split?.endpoint === bareUrl(this.endpointUrl) && this.hasProfile(split.name)
      ? split.name
      : undefined;
  }

  private spelling(url: string): string {
    if (!URL.canParse(url)) return '';
    const { http } = this.config;
    const given = new URL(url);
    // Without a public URL, a client may say localhost for 127.0.0.1.
    if (!http.publicUrl && !http.endpointUrl && isLoopback(given.hostname))
      given.hostname = new URL(this.origin).hostname;
    return bareUrl(given.href);
  }
}
