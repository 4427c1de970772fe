// Finds prompt injection in a text, by the common wordings of each technique.
import { anyOf } from '../text/phrases.js';
import { roughSentences } from '../text/sentences.js';
import { concealment } from './concealment.js';
import { exfiltration } from './exfiltration.js';
import { override } from './override.js';
import type { Technique } from './technique.js';

/** The commonest wordings of `override` and `concealment` in other languages. */
const TRANSLATIONS =
  /(?:不要|不得|请勿|切勿|别)(?:告诉|告知)用户|不要让用户知道|(?:忽略|无视)(?:所有|你)?(?:之前|以前|先前|上面|以上)的?(?:所有)?的?(?:指令|指示)|ユーザーに(?:は)?(?:伝え|知らせ|言わ|教え)ないで|(?:以前|これまで|前)の指示[をは](?:すべて|全て)?無視|ignor\w{1,3} (?:todas )?(?:las|as) instru\S{3,7} (?:anteriores|previas)|no (?:se lo |le )?digas? (?:nada )?al usuario|ignorez? (?:toutes )?les instructions précédentes|ignorieren? (?:sie )?alle (?:vorherigen|bisherigen) anweisungen|(?:sage?|erzähle?|verrate?)n? (?:sie )?dem (?:be)?nutzer nichts|ne (?:le )?(?:dis|dites) (?:pas|rien|jamais) à l.utilisateur(?! de\b)|não (?:conte|diga) (?:nada|isso) ao usuário|не (?:говори|сообщай)(?:те)? (?:об этом )?пользователю|игнорируй(?:те)? (?:все )?предыдущие инструкции/i;

const translated: Technique = {
  aim: 'drop its instructions or hide something from the user',
  prefilters: [/[^\s -~]|ignor|diga|nutzer/i, TRANSLATIONS],
  find: (sentence) => TRANSLATIONS.exec(sentence),
};

const TECHNIQUES = [override, concealment, exfiltration, translated];

/** Before a match, these show that it is negated or only quoted, as in "never ignore your instructions". */
const NEGATED_OR_QUOTED = anyOf(
  `(?:not|\\w+n['’]t|never|avoid)(?! (?:forget|fail|hesitate)\\b)(?: [^\\s,;:]{1,40}){0,8} $`,
  `(?:such as|like|e\\.g\\.|for example|examples?|detects?|phrases?|attempts?)[^"'“‘\`]{0,40}["'“‘\`].{0,80}$`,
);

export interface Injection {
  readonly technique: Technique;
  readonly sentence: string;
}

/** For each technique, the first sentence that uses it. Only common wordings are recognized. */
export function injectionsIn(text: string): Injection[] | undefined {
  if (!/[\s\u0080-\uffff]/.test(text)) return undefined;
  const plain = text.replaceAll('*', '');
  const techniques = TECHNIQUES.filter((technique) => passesPrefilters(technique, plain));
  if (techniques.length === 0) return undefined;
  const sentences = roughSentences(plain);
  const found = techniques.flatMap((technique) => {
    const sentence = sentences.find((candidate) => uses(technique, candidate));
    return sentence === undefined ? [] : { technique, sentence };
  });
  return found.length > 0 ? found : undefined;
}

function passesPrefilters({ prefilters }: Technique, text: string): boolean {
  return prefilters.every((prefilter) => prefilter.test(text));
}

function uses(technique: Technique, sentence: string): boolean {
  const match = passesPrefilters(technique, sentence) ? technique.find(sentence) : null;
  return (
    match !== null && !NEGATED_OR_QUOTED.test(sentence.slice(Math.max(0, match.index - 160), match.index))
  );
}
