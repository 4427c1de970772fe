import type { Rule } from '../rule.js';
import { annotations } from './annotations.js';
import { descriptionLength } from './description-length.js';
import { descriptionSentences } from './description-sentences.js';
import { destructivePhrasing } from './destructive-phrasing.js';
import { enumValues } from './enum-values.js';
import { hiddenText } from './hidden-text.js';
import { listOrdering } from './list-ordering.js';
import { paramDescription } from './param-description.js';
import { paramExample } from './param-example.js';
import { portableSchema } from './portable-schema.js';
import { siblingReference } from './sibling-reference.js';
import { similarTools } from './similar-tools.js';
import { toolName } from './tool-name.js';
import { unknownToolMention } from './unknown-tool-mention.js';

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
  paramExample,
  similarTools,
  unknownToolMention,
  portableSchema,
];
