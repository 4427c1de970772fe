// The rule `iban`: a bank account's number, by its country's length and form and its check digits.
import { WORD_START } from 'flowforge-mcp';
import { countrySpecs } from 'ibantools';
import { type Detector, matchAt, type Report, triggeredBy } from './detector.js';

const GAP = String.raw`[ \u00a0\u2009\u202f-]?`;

// ibantools' own check also wants the national check digits, and a number that has those wrong still names an account.
const COUNTRIES = new Map(
  Object.entries(countrySpecs).flatMap(([country, { chars, bban_regexp }]) => {
    if (!chars || !bban_regexp) return [];
    const printed = String.raw`${WORD_START}..\d\d(?:${GAP}[A-Za-z\d]){${chars - 4}}(?![A-Za-z\d])`;
    return [[country, { printed: new RegExp(printed, 'y'), account: new RegExp(bban_regexp) }]];
  }),
);

export const detectors: Detector[] = [
  triggeredBy(
    new RegExp(String.raw`[A-Za-z]{2}\d\d(?<=${WORD_START}....)(?:${GAP}[A-Za-z\d]){11}`),
    readIban,
  ),
];

function readIban(text: string, index: number, report: Report): undefined {
  const country = COUNTRIES.get(text.slice(index, index + 2).toUpperCase());
  const printed = country && matchAt(country.printed, text, index)?.[0];
  if (!printed) return;
  const iban = printed.replace(/\W/g, '').toUpperCase();
  const account = iban.slice(4);
  if (country.account.test(account) && mod97(account + iban.slice(0, 4)) === 1)
    report(index, index + printed.length);
}

/** A letter counts as two digits, from 10 for A. */
function mod97(characters: string): number {
  let rest = 0;
  for (const character of characters) {
    const value = Number.parseInt(character, 36);
    rest = (rest * (value > 9 ? 100 : 10) + value) % 97;
  }
  return rest;
}
