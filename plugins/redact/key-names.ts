// Keeps the redacted keys of each open JSON object apart, since a parser keeps only one value of a key.

export class KeyNames {
  private readonly byDepth = new Map<number, { readonly names: Set<string>; last: number }>();
  private depth = 0;

  open(): void {
    this.depth++;
  }

  close(): void {
    this.byDepth.delete(this.depth--);
  }

  /** What to add to the name, such as " 2", to make it the only one. */
  claim(name: string): string {
    const taken = this.byDepth.get(this.depth) ?? { names: new Set(), last: 1 };
    this.byDepth.set(this.depth, taken);
    let suffix = '';
    while (taken.names.has(name + suffix)) suffix = ` ${++taken.last}`;
    taken.names.add(name + suffix);
    return suffix;
  }
}
