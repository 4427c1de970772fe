// Takes the token formats from secretlint's recommended rules.
// Only their expressions are used. The rules themselves skip vendors' examples, and obey comments in the text.
// The package declares Node 22, but nothing that this runs of it needs more than Node 20.
import { rules } from '@secretlint/secretlint-rule-preset-recommend';

/** These are no token formats, or miss much of what redaction's own rules find. SendGrid's takes `MSG.dbo.users`. */
const LEFT_OUT = /-(?:filter-comments|gcp|sendgrid|privatekey|basicauth|database-connection-string)$/;
/** The expressions for an AWS account's id, which is no secret, and for a key together with its name. */
const STARTS_WITH_NAME = /^(?:\["'\]|\("\|'\))\?/;

type Scanner = (typeof rules)[number];
type Context = Parameters<Scanner['create']>[0];
type Source = Parameters<NonNullable<ReturnType<Scanner['create']>['file']>>[0];

/** Sources that can be joined into one expression without flags. */
export const SECRETLINT_FORMATS: string[] = rules
  .filter(({ meta }) => !LEFT_OUT.test(meta.id))
  .flatMap(expressionsOf)
  .filter((source) => !STARTS_WITH_NAME.test(source))
  .map((source) =>
    source
      // A token counts after a letter too, as it is in `\nghp_…` and in Chinese text.
      .replace(/^(?:\\b|\(\?<!\\p\{L\}\))/, '')
      .replace(/\(\?<\w+>|(?<!\\)\((?!\?)/g, '(?:')
      .replaceAll(')+', '){1,64}'),
  );

/** A rule does not export its expressions, so it is given a text that notes what it is searched for. */
function expressionsOf(rule: Scanner): string[] {
  const sources: string[] = [];
  const content = {
    matchAll({ source }: RegExp) {
      sources.push(source);
      return [];
    },
  };
  const context = { createTranslator: () => undefined } as unknown as Context;
  rule.create(context, { enableIDScanRule: true }).file?.({ content, filePath: 'text' } as unknown as Source);
  if (sources.length === 0) throw new Error(`No expression could be read from ${rule.meta.id}.`);
  return sources;
}
