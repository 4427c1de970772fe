// The rule `card`: a payment card's number, by its issuer's prefix and length and its Luhn digit.
import { WORD_START } from 'flowforge-mcp';
import { type Detector, matchAt, type Report, triggeredBy } from './detector.js';

const GAP = String.raw`[ \u00a0\u2009\u202f\u2010-\u2013-]`;
const LAYOUTS = [
  String.raw`\d{13,19}`,
  String.raw`(?:\d{4}${GAP}){4}\d{3}`,
  String.raw`(?:\d{4}${GAP}){3}\d{1,4}`,
  String.raw`\d{4}${GAP}\d{6}${GAP}\d{4,5}`,
  // Not the digits of a hash, or either side of a decimal point.
].map((layout) => new RegExp(String.raw`${WORD_START}(?<!\d\.)${layout}(?![A-Za-z\d]|\.\d)`, 'y'));

/** Timestamps and today's snowflake ids start with 1 or 20, as no card does. Older ids have 17 or 18 digits. */
const ISSUERS: [prefix: RegExp, lengths: number[]][] = [
  [/^4/, [13, 16, 19]], // Visa
  [/^(?:5[1-5]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720)/, [16]], // Mastercard
  [/^3[47]/, [15]], // American Express
  [/^3(?:0[0-5]|095|[689])/, [14, 16]], // Diners Club
  [/^35(?:2[89]|[3-8])/, [16, 19]], // JCB
  [/^(?:6011|62|64[4-9]|65)/, [16, 19]], // Discover, UnionPay
  [/^(?:5[06-8]|6[037]|220[0-4]|8[12]|9792)/, [16]], // Maestro, Elo, RuPay, Mir, Troy
];

export const detectors: Detector[] = [
  triggeredBy(new RegExp(String.raw`[2-9]\d{3}(?<=${WORD_START}....)${GAP}?\d{4}(?:${GAP}?\d){5}`), readCard),
];

function readCard(text: string, index: number, report: Report): undefined {
  for (const layout of LAYOUTS) {
    const printed = matchAt(layout, text, index)?.[0];
    if (printed && isCard(printed.replace(/\D/g, ''))) return void report(index, index + printed.length);
  }
}

function isCard(digits: string): boolean {
  return (
    passesLuhn(digits) &&
    ISSUERS.some(([prefix, lengths]) => lengths.includes(digits.length) && prefix.test(digits))
  );
}

function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let place = 0; place < digits.length; place++) {
    const value = Number(digits[digits.length - 1 - place]) * (1 + (place % 2));
    sum += value > 9 ? value - 9 : value;
  }
  return sum % 10 === 0;
}
