/** A page that a client with MCP Apps shows beside a tool's result. */
export interface App {
  /** A file's URL, as in `new URL('./view.html', import.meta.url)`, or the whole page as text. */
  readonly html: URL | string;
  /** The origins that the page may reach. Default: none. */
  readonly csp?: {
    /** For `fetch` and WebSockets. */
    readonly connectDomains?: readonly string[];
    /** For scripts, styles, images, fonts and media. */
    readonly resourceDomains?: readonly string[];
    readonly frameDomains?: readonly string[];
    readonly baseUriDomains?: readonly string[];
  };
  /** Whom clients offer the tool to. Default: both. This is no access control. */
  readonly visibility?: readonly ('model' | 'app')[];
}
