// Token formats that secretlint lacks, or knows only at one exact length.
// A repetition without a bound must be last, or after a character that it cannot match. Otherwise a search is quadratic.
import { SECRETLINT_FORMATS } from './secretlint.js';
import { WORD_START } from './word-start.js';

/** A prefix that also ends ordinary words, as `sk-` does in `task-`. The check comes after it, where it is seldom reached. */
const word = (prefix: string): string => `${prefix}(?<=${WORD_START}${prefix})`;
/** The name of a variable may have the same prefix, but it has no digit or capital after them. */
const GENERATED = String.raw`(?=[\w-]{0,40}[A-Z\d])`;

const FORMATS: Record<string, string> = {
  'flowforge-mcp key': String.raw`ffmcp_[A-Za-z\d]{20,}`,
  'flowforge-mcp token': String.raw`ffmcp_[a-z]{2}_[\w~-]{20,}`,
  JWT: String.raw`eyJ(?:(?!eyJ)[\w-]){8,4096}\.(?:e30|\.?[\w-]{8,})(?:\.[\w-]+){0,3}`,
  'AWS key id': String.raw`AKIA[A-Z\d]{16}(?![A-Z\d])`,
  GitHub: String.raw`gh[pousr]_[A-Za-z\d]{20,}|github_pat_${GENERATED}\w{22,}|ghs_\d{1,20}_[\w.-]{20,}`,
  GitLab: String.raw`gl(?:pat|rt|dt|ptt|cbt|oas|ft|imt|agent|soat)-[\w-]{20,}(?:\.[\da-z]{2}\.[\da-z]{9}|\.[\da-z]{9})?`,
  Slack: String.raw`(?:xox[abceprs](?:\.xox[bp])?|xapp)-\d[A-Za-z\d-]{9,}|hooks\.slack\.com/(?:workflows|triggers)/[\w/]{20,}`,
  Stripe: String.raw`${word('[sr]k_')}(?:live|test)_[A-Za-z\d]{10,}|[sr]k_(?:live|test)_[A-Za-z\d]{24,}`,
  'Stripe webhook': String.raw`whsec_[A-Za-z\d+/]{24,}={0,2}`,
  OpenAI: String.raw`${word('sk-')}(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z\d]{20,})|sk-proj-[\w-]{40,}`,
  Anthropic: String.raw`(?:${word('sk-ant-')}|sk-ant-[a-z]{3,8}\d\d-)[\w-]{20,}`,
  Google: String.raw`${word('AIza')}[\w-]{30,}|AIzaSy[\w-]{30,}|GOCSPX-[\w-]{20,}|ya29\.(?:[a-z]\.)?[\w-]{20,}`,
  npm: String.raw`npm_[A-Za-z\d]{30,}`,
  PyPI: String.raw`pypi-AgE[\w-]{40,}`,
  'Hugging Face': String.raw`${word('hf_')}${GENERATED}[A-Za-z\d]{30,}`,
  SendGrid: String.raw`SG\.[\w-]{22}\.[\w-]{43,}`,
  DigitalOcean: String.raw`do[opr]_v1_[a-f\d]{64}`,
  Atlassian: String.raw`ATATT3[\w=-]{40,}`,
  age: String.raw`AGE-SECRET-KEY-1[A-Z\d]{58}`,
};

export const TOKEN: RegExp = new RegExp(
  [...Object.values(FORMATS), ...SECRETLINT_FORMATS]
    .join('|')
    // V8 needs stack for each character of `x{20,}`, but not of `x{20}x*`.
    .replace(/(\[[^\]]+\]|\\w)\{(\d+),\}/g, '$1{$2}$1*'),
);
