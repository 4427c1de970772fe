type Dispatcher = NonNullable<RequestInit['dispatcher']>;

// Where undici, which is Node's fetch, keeps the dispatcher that every copy of it shares.
const SHARED = Symbol.for(
  `undici.globalDispatcher.${Number.parseInt(process.versions.undici ?? '', 10) >= 8 ? 2 : 1}`,
);

const dispatcher = {
  dispatch: (options, handler) =>
    Reflect.get(globalThis, SHARED).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
} as Dispatcher;

/** `fetch` without its own limit of five silent minutes, which would cut short a longer `timeoutMs`. */
export const patientFetch: typeof fetch = (url, init) => fetch(url, { ...init, dispatcher });
