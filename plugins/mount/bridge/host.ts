// The host that a bridge reaches: its address and credentials, and its failures in words that name the fix.
import {
  challengeIn,
  clip,
  type HttpResponse,
  isLoopback,
  type KeyValues,
  type Logger,
  printable,
  RpcError,
  type Setup,
  usageError,
} from 'flowforge-mcp';
import { type Address, type AddressFlags, adviseOnConnection, isHeader, readAddress } from '../address.js';
import { fieldsOf, type Json, textIn } from '../json.js';
import { messageOf, NoAnswer } from '../no-answer.js';
import { SignInStore } from '../oauth/sign-in-store.js';
import { fields } from '../options.js';
import { ErrorAnswer } from '../transports/http-connection.js';
import { RemoteServer } from '../transports/remote-server.js';
import { upstreamSettings } from '../upstream-settings.js';
import { BrowserSignIn } from './sign-in.js';

const KEY = 'FLOWFORGE_MCP_KEY';
const TOKEN = 'FLOWFORGE_MCP_TOKEN';
const NAME = 'bridge';
const MAX_REASON_LENGTH = 300;
/** The JSON-RPC code with which a host refuses a request. */
export const REFUSED = -32_000;

export interface HostFlags extends AddressFlags {
  readonly keyHeader?: string;
}

export interface HostServices {
  readonly limits: Setup['limits'];
  readonly userStore: KeyValues;
  readonly log: Logger;
  /** Writes a message to stderr. */
  tell(text: string): void;
}

/** A failure whose message is complete, with its fix. */
export class Explained extends NoAnswer {}

export class RemoteHost extends RemoteServer {
  readonly label: string;
  readonly listBytes: number;
  /** Unset if a key was given. */
  readonly signIn?: BrowserSignIn;
  /** Once it has, the address is not what is wrong. */
  hasAnswered = false;
  declare credentials: RemoteServer['credentials'];
  private readonly signIns: SignInStore;
  /** Where the key came from, if there is one. */
  private readonly keySource?: string;

  constructor(flags: HostFlags, { limits, userStore, log, tell }: HostServices) {
    const key = keyFromEnvironment(flags.keyHeader);
    const address = readAddress(flags, key && { [key.header]: key.value });
    const options = fields.parse({ url: address.url.href, headers: address.headers });
    const upstream = upstreamSettings({ name: NAME, folder: '.', limits }, options, address.secrets);
    super(upstream, log);
    this.label = address.label;
    this.listBytes = limits.listBytes;
    this.keySource = sourceOf(address, key);
    this.signIns = new SignInStore(userStore, NAME, this.url);
    if (!this.keySource) this.signIn = new BrowserSignIn(this, this.signIns, userStore, log, tell);
    else if (this.url.protocol === 'http:' && !isLoopback(this.url.hostname))
      tell(`The key goes to ${this.url.origin} unencrypted. Use https:// if the host has it.`);
    this.credentials = this.signIn;
  }

  signOut(): Promise<void> {
    return this.signIns.delete();
  }

  /** The JSON-RPC error that tells the client why its request got no answer. */
  errorFor(thrown: unknown, method?: unknown): Json {
    if (thrown instanceof ErrorAnswer) return thrown.error;
    if (thrown instanceof RpcError) return { code: thrown.code, message: thrown.message, data: thrown.data };
    const failure = thrown instanceof NoAnswer ? thrown : new NoAnswer('refused', messageOf(thrown));
    const isBroken = failure.kind === 'broken';
    const mayHaveRun =
      isBroken && method === 'tools/call' ? ' The call may have run, so it was not sent again.' : '';
    const advice = isBroken && this.hasAnswered ? '' : ` ${adviseOnConnection(failure, this.url)}`;
    const message =
      failure instanceof Explained
        ? failure.message
        : `No answer from the host at ${this.label}: ${failure.message}.${advice}`;
    return { code: REFUSED, message: message + mayHaveRun };
  }

  override explainStatus(response: HttpResponse, isCall = false, body = ''): NoAnswer {
    const { kind, details } = super.explainStatus(response, isCall);
    const reason = printable(clip(this.upstream.secrets.mask(reasonIn(body)), MAX_REASON_LENGTH));
    const said = reason ? `: ${reason.replace(/\.$/, '')}` : '';
    const message = `The host at ${this.label} answered HTTP ${response.status}${said}. ${this.adviseOn(response)}`;
    return new Explained(kind, message, details);
  }

  private adviseOn({ status, headers, retryAfterMs }: HttpResponse): string {
    if (status === 401 && this.keySource === TOKEN)
      return `It refused the token in ${TOKEN}. Put a current one there, and start this command again.`;
    if (status === 401 && this.keySource)
      return `It refused the key in ${this.keySource}. Check that the key is current, and that --key-header names the host's header if it has its own.`;
    const signOut = `sign out with: flowforge-mcp bridge ${this.label} --forget`;
    if (status === 401 && this.signIn?.hasTokens)
      return `It refused the stored sign-in. To sign in again, first ${signOut}`;
    if (status === 401)
      return `It wants a key. Set ${KEY} to an API key, or ${TOKEN} to a token, in this command's environment.`;
    if (status === 403) {
      const { scope } = challengeIn(headers);
      const wanted = scope ? `the scopes "${clip(scope, MAX_REASON_LENGTH)}"` : 'access';
      return `Ask the host's operator for ${wanted}${this.signIn?.hasTokens ? `, then ${signOut}` : '.'}`;
    }
    if (status === 429 || status === 503)
      return `Try again ${retryAfterMs ? `in ${Math.ceil(retryAfterMs / 1000)} s` : 'later'}.`;
    if (status === 413) return 'Send less in one request.';
    if (status < 400) return 'Such a redirect is not followed. Give the final address instead.';
    if (status >= 500) return 'Check that the host is running, and try again.';
    return "Check that this is the host's Streamable HTTP endpoint, often '/mcp'.";
  }
}

interface Key {
  readonly variable: string;
  readonly header: string;
  readonly value: string;
}

function keyFromEnvironment(keyHeader = 'authorization'): Key | undefined {
  if (!isHeader(keyHeader, '')) throw usageError("--key-header takes a header's name, such as X-API-Key.");
  const variable = [KEY, TOKEN].find((name) => process.env[name]?.trim());
  if (!variable) return undefined;
  // A host that takes both looks only for API keys in their header.
  const header = variable === KEY ? keyHeader.toLowerCase() : 'authorization';
  const key = String(process.env[variable]).trim();
  if (!isHeader(header, key)) throw usageError(`${variable} must be one line of Latin-1 text.`);
  const needsScheme = header === 'authorization' && !/^bearer /i.test(key);
  return { variable, header, value: needsScheme ? `Bearer ${key}` : key };
}

function sourceOf({ headers }: Address, key: Key | undefined): string | undefined {
  if (key && headers[key.header] === key.value) return key.variable;
  return key || headers.authorization ? '--header' : undefined;
}

/** The host's own words, from a JSON-RPC or an OAuth error. A proxy's page is left out. */
function reasonIn(body: string): string {
  try {
    const { error, error_description } = fieldsOf(JSON.parse(body));
    return textIn(error_description ?? fieldsOf(error).message) ?? '';
  } catch {
    return '';
  }
}
