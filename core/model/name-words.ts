// Splits a name into words, to compare a wrong name with the valid ones.

// Nothing longer is a typo of a name, and comparing it would cost time.
export const LONGEST_NAME = 128;

/** `getUser_id` gives `get`, `user` and `id`. */
export function wordsOf(name: string): string[] {
  return (
    name
      .replace(/(?<=[a-z\d])(?=[A-Z])/g, ' ')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}
