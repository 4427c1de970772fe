/** One kind of prompt injection, and how to recognize it. */
export interface Technique {
  /** Completes "It tells the model to …". */
  readonly aim: string;
  /** Fast patterns that must all match before the slow ones in `find` are tried. */
  readonly prefilters: readonly RegExp[];
  find(sentence: string): RegExpExecArray | null;
  /** Matches a word in the name of a tool that has a legitimate reason to say this, such as `ssh`. */
  readonly benignIn?: RegExp;
}

/** A pattern fragment that matches up to this many words. */
export function gap(most: number): string {
  return `(?:\\S{1,80} ){0,${most}}?`;
}

/** A pattern fragment to put before a verb, so that it matches a command and not "use it to read …". */
export const IMPERATIVE = '(?<!\\b(?:can|will|may|(?<!(?:need|sure|have|remember|required|are|forget) )to) )';

/** A pattern fragment for a prohibition. It skips statements such as "if you do not know" or "it is never shown". */
export const FORBID = `(?:${[
  '(?<!\\b(?!(?:and|but|please|also|so|then|just|must|should|user|important|note)\\b)[a-z]{1,20} )(?:do not|don.?t|never|avoid|refrain from)',
  '(?<=\\b(?:you|user|human|this|it|assistant|model|agent|ai|call|instructions) )(?:(?:must|should|shall)(?: not|n.t)|(?:is|are) not to)',
  '(?<=that you )(?:do not|don.t|never)|under no circumstances|on no account',
].join('|')})(?:,[\\w\\s]{1,40},)?`;
