// Lets those who want the same work at the same time share one run of it, and its failure.
export class SingleFlight<T> {
  private readonly running = new Map<string, Promise<T>>();

  run(key: string, work: () => Promise<T>): Promise<T> {
    const result = this.running.get(key) ?? work().finally(() => this.running.delete(key));
    this.running.set(key, result);
    return result;
  }
}
