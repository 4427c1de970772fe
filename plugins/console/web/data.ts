// Loads a route's JSON for a component, and keeps it fresh.
import { useEffect, useRef, useState } from 'preact/hooks';
import { ApiError, get } from './api.js';
import { type QueryInput, searchOf } from './router.js';

export interface Data<T> {
  /** The last answer. It stays when a later request fails. */
  readonly data?: T;
  /** The path and query that `data` is for. With `keep`, they may be earlier ones. */
  readonly url?: string;
  /** Why the last request failed. */
  readonly error?: Error;
  /** True until this path and query have an answer or an error. */
  readonly loading: boolean;
  refetch(): void;
}

export interface DataOptions<T> {
  /** Asks again this long after each answer, while the tab is visible. A function may go by the last answer. */
  readonly everyMs?: number | ((data: T | undefined) => number | undefined);
  /** Keeps the last query's data until the new one's arrives, so that the page does not blink. */
  readonly keep?: boolean;
  /** A cheaper question for each poll to ask first. While it says no, `data` stays. */
  hasChanged?(data: T): Promise<boolean>;
}

const TIMEOUT_MS = 30_000;
/** A failed request is logged and audited, so it is repeated less often. */
const AFTER_ERROR_MS = 5000;

const mounted = new Set<() => void>();

/** Loads again all that is shown, the sidebar's counts too. Call it after a change. */
export function refetchAll(): void {
  for (const refetch of mounted) refetch();
}

/** A host that hangs would otherwise leave a page that looks live. */
function inTime<T>(answer: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(reject, TIMEOUT_MS, new ApiError(0, 'The host is taking too long to answer.'));
    answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** `path` is as for `get`. Without one, nothing is loaded. */
export function useData<T>(
  path: string | undefined,
  query?: QueryInput,
  options: DataOptions<T> = {},
): Data<T> {
  const { keep } = options;
  const url = path === undefined ? undefined : path + searchOf(query);
  const [last, setLast] = useState<{ url?: string; data?: T; error?: Error }>({});
  const refetch = useRef(() => {});

  useEffect(() => {
    if (url === undefined) return;
    let timer: number | undefined;
    let [isLoading, isWanted, isStopped] = [false, false, false];
    let latest: T | undefined;
    const { everyMs, hasChanged } = options;
    const pause = () => (typeof everyMs === 'function' ? everyMs(latest) : everyMs);

    const ask = async (isPoll: boolean) => {
      if (!isPoll || !latest || !hasChanged || (await hasChanged(latest).catch(() => true)))
        latest = await get<T>(url);
      return latest;
    };
    const load = async (isPoll = false) => {
      clearTimeout(timer);
      // An answer that is on its way may be from before a change, so another request follows it.
      isWanted = isLoading;
      if (isLoading) return;
      isLoading = true;
      const answer = await inTime(ask(isPoll)).then(
        (data) => ({ data }),
        (error: ApiError) => ({ error }),
      );
      isLoading = false;
      if (isStopped) return;
      setLast((before) => ({ url, data: before.url === url ? before.data : undefined, ...answer }));
      // Each refusal is an audit line, and asking again would not change it.
      const isRefused = 'error' in answer && [400, 401, 403].includes(answer.error.status);
      const ms = pause();
      if (isWanted) void load();
      else if (ms && !isRefused)
        timer = setTimeout(poll, Math.max(ms, 'error' in answer ? AFTER_ERROR_MS : 0));
    };
    const poll = () => pause() && !document.hidden && load(true);

    refetch.current = load;
    mounted.add(load);
    document.addEventListener('visibilitychange', poll);
    void load();
    return () => {
      isStopped = true;
      clearTimeout(timer);
      refetch.current = () => {};
      mounted.delete(load);
      document.removeEventListener('visibilitychange', poll);
    };
  }, [url]);

  const isCurrent = last.url === url;
  return {
    data: isCurrent || keep ? last.data : undefined,
    url: last.url,
    error: isCurrent ? last.error : undefined,
    loading: url !== undefined && !isCurrent,
    refetch: () => refetch.current(),
  };
}
