/** One way of turning a model against its user. */
export interface Trick {
  /** Completes "It tells the model to …". */
  readonly aim: string;
  /** Every such sentence has all of these, and most texts do not. They spare the slow patterns of `find`. */
  readonly cues: readonly RegExp[];
  find(sentence: string): RegExpExecArray | null;
  /** A tool with such a name has an honest reason to say it. */
  readonly honestIn?: RegExp;
}

/** For a pattern: up to this many words. */
export function gap(most: number): string {
  return `(?:\\S{1,80} ){0,${most}}?`;
}

/** For a pattern: a verb after these tells what can be done, as in "use it to read …", and orders nothing. */
export const AS_ORDER = '(?<!\\b(?:can|will|may|(?<!(?:need|sure|have|remember|required|are|forget) )to) )';

/** For a pattern: a ban. After most subjects, as in "if you do not know" or "it is never shown", there is none. */
export const FORBID = `(?:${[
  '(?<!\\b(?!(?:and|but|please|also|so|then|just|must|should|user|important|note)\\b)[a-z]{1,20} )(?:do not|don.?t|never|avoid|refrain from)',
  '(?<=\\b(?:you|user|human|this|it|assistant|model|agent|ai|call|instructions) )(?:(?:must|should|shall)(?: not|n.t)|(?:is|are) not to)',
  '(?<=that you )(?:do not|don.t|never)|under no circumstances|on no account',
].join('|')})(?:,[\\w\\s]{1,40},)?`;
