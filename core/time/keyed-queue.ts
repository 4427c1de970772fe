/** Runs work one piece at a time for each key, in the order that it was asked for. Different keys do not wait for each other. */
export class KeyedQueue {
  private readonly last = new Map<string, Promise<unknown>>();

  /** Work that fails does not hold up what follows it. */
  run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result: Promise<T> = (this.last.get(key) ?? Promise.resolve()).then(work, work).finally(() => {
      if (this.last.get(key) === result) this.last.delete(key);
    });
    this.last.set(key, result);
    return result;
  }
}
