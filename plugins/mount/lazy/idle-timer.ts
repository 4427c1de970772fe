// Says when a server has had no work for its `idleMs`.

export class IdleTimer {
  private busy = 0;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly idleMs: number,
    private readonly onIdle: () => void,
  ) {}

  /** Keeps the server from being idle until the function that this returns is called, once. */
  hold(): () => void {
    this.busy++;
    this.cancel();
    return () => {
      this.busy--;
      this.restart();
    };
  }

  restart(): void {
    this.cancel();
    if (this.busy === 0) this.timer = setTimeout(this.onIdle, this.idleMs).unref();
  }

  cancel(): void {
    clearTimeout(this.timer);
  }
}
