// What the `console` command needs of the service `history:hosts`.

export interface Host {
  readonly name: string;
  readonly transport: 'stdio' | 'http';
  readonly hostname: string;
  readonly pid: number;
  readonly hasSameConfig: boolean;
  readonly sources: readonly { readonly name: string; readonly state: string }[];
}

export interface Hosts<Running extends Host = Host> {
  /** The oldest first. */
  running(): Promise<Running[]>;
  /** As `running`, but it waits a moment for a host that has just started. */
  find(): Promise<Running[]>;
  handle(kind: string, handler: (input: unknown) => unknown, signal: AbortSignal): void;
  ask(
    hosts: readonly Running[],
    kind: string,
    input: unknown,
    timeoutMs: number,
  ): Promise<{ readonly value?: unknown; readonly error?: string }[]>;
}
