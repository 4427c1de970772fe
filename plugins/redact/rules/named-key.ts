// Finds the keys that have no prefix by the name before them: AWS's and Azure's, and those in an Authorization header.
import { type Detector, matchAt, type Report, triggeredBy } from './detector.js';

const SHORTEST = 12;
const CLOUD_NAME = 'secret[_ -]?(?:access[_ -]?)?key|session[_-]?token|AccountKey|SharedAccessKey';
/** As in JSON, also within a string, and in YAML, XML, a shell and a table. */
const ASSIGNMENT = String.raw`[\\"']{0,4}[ \t]{0,32}(?:=>|[:=> ])[ \t]{0,32}[\\"']{0,4}`;
const NAMED_KEY = new RegExp(
  [
    String.raw`(?:${CLOUD_NAME})${ASSIGNMENT}([A-Za-z\d+/]{40}[A-Za-z\d+/]*={0,2})`,
    String.raw`Authorization${ASSIGNMENT}(?:Bearer|Basic|token) ([\w.~+/-]{${SHORTEST}}[\w.~+/-]*={0,2})`,
  ].join('|'),
  'iy',
);
/** Such as `YOUR_ACCESS_TOKEN`. */
const WORDS = /^(?:[A-Z_.-]{1,32}|[a-z_.-]{1,32})$/;

const NAME = `(?:${CLOUD_NAME}|Authorization)`;
const FIELD = new RegExp(`${NAME}$`, 'i');
const inText = triggeredBy(new RegExp(NAME, 'i'), readKey);

export const namedKeys: Detector = {
  mayMatch: (text, field) =>
    text.length >= SHORTEST && (inText.mayMatch(text) || nameIn(field) !== undefined),
  *scan(text, report, field) {
    const name = nameIn(field);
    if (name)
      readKey(`${name}=${text}`, 0, (start, end) => report(start - name.length - 1, end - name.length - 1));
    yield* inText.scan(text, report);
  },
};

function nameIn(field = ''): string | undefined {
  return FIELD.exec(field.slice(-32))?.[0];
}

function readKey(text: string, index: number, report: Report): undefined {
  const [whole, cloudKey, token] = matchAt(NAMED_KEY, text, index) ?? [];
  const key = cloudKey ?? token;
  if (!whole || !key || WORDS.test(key)) return;
  const end = index + whole.length;
  report(end - key.length, end);
}
