// Implements the `Site` service, from the config's `http` and the address that the host listens on.
import type { Site } from '../authoring/host-services.js';
import { isLoopback, listenOrigin, publicBase, publicEndpoint, publicSse } from '../config/address.js';
import type { Config } from '../config/schema.js';

export class HostSite implements Site {
  private origin: string;
  readonly name: string;
  private resolveListening!: () => void;
  readonly listening: Promise<void> = new Promise((resolve) => {
    this.resolveListening = resolve;
  });

  constructor(private readonly config: Pick<Config, 'name' | 'http'>) {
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
    if (!URL.canParse(url)) return false;
    const { http } = this.config;
    const [given, own] = [new URL(url), new URL(this.origin)];
    // Without a public URL, a client may say localhost for 127.0.0.1.
    if (!http.publicUrl && !http.endpointUrl && isLoopback(given.hostname)) given.hostname = own.hostname;
    const endpoints = [this.endpointUrl, ...(http.sse ? [publicSse(http, this.origin)] : [])];
    return endpoints.some((one) => one.replace(/\/$/, '') === given.href.replace(/\/$/, ''));
  }
}
