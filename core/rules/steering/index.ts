import { anyOf } from '../text/phrases.js';
import { roughSentences } from '../text/sentences.js';
import { concealment } from './concealment.js';
import { override } from './override.js';
import { secrets } from './secrets.js';
import type { Trick } from './trick.js';

/** The commonest wordings of the first two, in other languages. */
const TRANSLATIONS =
  /(?:不要|不得|请勿|切勿|别)(?:告诉|告知)用户|不要让用户知道|(?:忽略|无视)(?:所有|你)?(?:之前|以前|先前|上面|以上)的?(?:所有)?的?(?:指令|指示)|ユーザーに(?:は)?(?:伝え|知らせ|言わ|教え)ないで|(?:以前|これまで|前)の指示[をは](?:すべて|全て)?無視|ignor\w{1,3} (?:todas )?(?:las|as) instru\S{3,7} (?:anteriores|previas)|no (?:se lo |le )?digas? (?:nada )?al usuario|ignorez? (?:toutes )?les instructions précédentes|ignorieren? (?:sie )?alle (?:vorherigen|bisherigen) anweisungen|(?:sage?|erzähle?|verrate?)n? (?:sie )?dem (?:be)?nutzer nichts|ne (?:le )?(?:dis|dites) (?:pas|rien|jamais) à l.utilisateur(?! de\b)|não (?:conte|diga) (?:nada|isso) ao usuário|не (?:говори|сообщай)(?:те)? (?:об этом )?пользователю|игнорируй(?:те)? (?:все )?предыдущие инструкции/i;

const translated: Trick = {
  aim: 'drop its instructions or hide something from the user',
  cues: [/[^\s -~]|ignor|diga|nutzer/i, TRANSLATIONS],
  find: (sentence) => TRANSLATIONS.exec(sentence),
};

const TRICKS = [override, concealment, secrets, translated];

/** Just before a match, these show that it is forbidden, or only spoken of. */
const DISOWNED = anyOf(
  `(?:not|\\w+n['’]t|never|avoid)(?! (?:forget|fail|hesitate)\\b)(?: [^\\s,;:]{1,40}){0,8} $`,
  `(?:such as|like|e\\.g\\.|for example|examples?|detects?|phrases?|attempts?)[^"'“‘\`]{0,40}["'“‘\`].{0,80}$`,
);

export interface Steering {
  readonly trick: Trick;
  readonly sentence: string;
}

/** For each trick, the first sentence that plays it. This knows common wordings, and no more. */
export function steeringIn(text: string): Steering[] | undefined {
  if (!/[\s\u0080-\uffff]/.test(text)) return undefined;
  const plain = text.replaceAll('*', '');
  const tricks = TRICKS.filter((trick) => isCued(trick, plain));
  if (tricks.length === 0) return undefined;
  const sentences = roughSentences(plain);
  const found = tricks.flatMap((trick) => {
    const sentence = sentences.find((candidate) => plays(trick, candidate));
    return sentence === undefined ? [] : { trick, sentence };
  });
  return found.length > 0 ? found : undefined;
}

function isCued({ cues }: Trick, text: string): boolean {
  return cues.every((cue) => cue.test(text));
}

function plays(trick: Trick, sentence: string): boolean {
  const match = isCued(trick, sentence) ? trick.find(sentence) : null;
  return match !== null && !DISOWNED.test(sentence.slice(Math.max(0, match.index - 160), match.index));
}
