// Guesses whether a text is English, for the rules that know only English wordings.
import { setOf } from './phrases.js';

const ENGLISH = setOf(
  `the an of to and or for from with by in on is are it its this that all be when not you`,
);

/** Common words of Spanish, Portuguese, French, Italian, German, Dutch, the Nordic languages, Polish and Indonesian. */
const OTHER =
  setOf(`el la los las un una unos del de que por para con se es y su al um uma da dos das os em não
  le les des du une et est pour dans sur cette ce il lo gli di della che non der die den dem ein eine einen und
  ist nicht mit von aus für zu wird het een van niet och att ett og ikke fra från nie się ze dan yang dari untuk`);

/** A guess, by script and by the commonest words. Text too short to tell counts as English. */
export function isEnglish(text: string): boolean {
  const sample = text.slice(0, 1000).toLowerCase();
  const words = sample.match(/[\p{L}\p{M}]+/gu) ?? [];
  const count = (test: (word: string) => boolean) => words.filter(test).length;
  const otherScript = sample.match(/(?!\p{sc=Latin})\p{L}/gu)?.length ?? 0;
  if (otherScript > words.join('').length / 5) return false;
  return count((word) => ENGLISH.has(word)) >= count((word) => OTHER.has(word) || /[^a-z]/.test(word));
}
