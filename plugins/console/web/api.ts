// Requests to the console's JSON routes, with the user's credentials.
import type { SignInWays } from '../api/session-types.js';

/** The console's path as the browser knows it, with any prefix of a proxy. */
const CONSOLE = location.pathname.replace(/\/$/, '');
/** What goes before the host's other paths, such as `/account`. */
export const ROOT: string = location.origin + CONSOLE.replace(/\/[^/]*$/, '');
/** Hosts under different paths of one proxy share an origin, and so its storage. */
const STORAGE_KEY = `flowforge:${CONSOLE}`;

/** An `undefined` or empty value is left out, and a list repeats its name. */
export type Query = Readonly<
  Record<string, string | number | boolean | readonly string[] | null | undefined>
>;

export interface RequestOptions {
  readonly query?: Query;
  /** Sent as JSON, in a POST. */
  readonly body?: unknown;
  readonly signal?: AbortSignal;
  /** Sent in place of the user's own. A refusal of it does not sign them out. */
  readonly token?: string;
}

export class ApiError extends Error {
  constructor(
    /** 0 if the host did not answer. */
    readonly status: number,
    message: string,
    readonly signIn?: SignInWays,
  ) {
    super(message);
  }
}

/** What session.tsx sets. */
export const credentials: { token?: string; csrf?: string; onRefusal?: (error: ApiError) => void } = {
  token: storage()?.getItem(STORAGE_KEY) ?? undefined,
};

/** Keeps a key or token for this tab alone. A cookie would also go to every other port of the machine. */
export function keepToken(token: string | undefined): void {
  credentials.token = token;
  if (token) storage()?.setItem(STORAGE_KEY, token);
  else storage()?.removeItem(STORAGE_KEY);
}

/** For a stream or a download. `path` is below /console/api, such as `calls`. Rejects with an `ApiError`. */
export async function request(path: string, options: RequestOptions = {}): Promise<Response> {
  const { query = {}, body, signal, token = credentials.token } = options;
  const url = new URL(`${location.origin}${CONSOLE}/api/${path.replace(/^\//, '')}`);
  for (const [name, values] of Object.entries(query))
    for (const value of [values ?? []].flat()) if (value !== '') url.searchParams.append(name, String(value));
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  if (body !== undefined) headers.set('content-type', 'application/json');
  if (body !== undefined && credentials.csrf) headers.set('x-csrf-token', credentials.csrf);
  const method = body === undefined ? 'GET' : 'POST';
  const response = await fetch(url, { method, headers, body: JSON.stringify(body), signal }).catch(
    (error) => {
      throw signal?.aborted ? error : new ApiError(0, 'The host does not answer. It may have stopped.');
    },
  );
  if (response.ok) return response;
  const error = await errorOf(response);
  if ([401, 403].includes(error.status) && path !== 'session') credentials.onRefusal?.(error);
  throw error;
}

export async function get<T>(path: string, query?: Query, signal?: AbortSignal): Promise<T> {
  return (await request(path, { query, signal })).json();
}

export async function post<T>(path: string, body: unknown = {}, signal?: AbortSignal): Promise<T> {
  return (await request(path, { body, signal })).json();
}

/** The host's own refusals are in JSON-RPC's form, and a proxy's may be anything. */
async function errorOf(response: Response): Promise<ApiError> {
  const { error, signIn } = Object(await response.json().catch(() => {}));
  const message = [error, error?.message].find((one) => typeof one === 'string');
  return new ApiError(
    response.status,
    message ?? `The request failed with status ${response.status}.`,
    signIn,
  );
}

/** A browser that blocks cookies blocks this too, and then a sign-in lasts until the page is reloaded. */
function storage(): Storage | undefined {
  try {
    return sessionStorage;
  } catch {
    return undefined;
  }
}
