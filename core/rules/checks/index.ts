import type { Rule } from '../rule.js';
import { annotations } from './annotations.js';
import { descriptionLength } from './description-length.js';
import { descriptionPresent } from './description-present.js';
import { descriptionSentences } from './description-sentences.js';
import { destructivePhrasing } from './destructive-phrasing.js';
import { enumValues } from './enum-values.js';
import { hiddenText } from './hidden-text.js';
import { listOrdering } from './list-ordering.js';
import { paramDescription } from './param-description.js';
import { paramExample } from './param-example.js';
import { paramName } from './param-name.js';
import { portableSchema } from './portable-schema.js';
import { promptInjection } from './prompt-injection.js';
import { siblingReference } from './sibling-reference.js';
import { similarTools } from './similar-tools.js';
import { tokenCost } from './token-cost.js';
import { toolName } from './tool-name.js';
import { unknownToolMention } from './unknown-tool-mention.js';
import { validSchema } from './valid-schema.js';

/** Every rule. A subject's findings come in this order. */
export const RULES: readonly Rule[] = [
  descriptionLength,
  descriptionSentences,
  paramDescription,
  enumValues,
  destructivePhrasing,
  listOrdering,
  siblingReference,
  toolName,
  hiddenText,
  annotations,
  descriptionPresent,
  paramName,
  promptInjection,
  paramExample,
  similarTools,
  unknownToolMention,
  portableSchema,
  validSchema,
  tokenCost,
];
