// Reports a parameter name that model APIs refuse.
import { propertiesOf } from '../../schema/branches.js';
import { placeWithin } from '../../schema/walk.js';
import type { Rule } from '../rule.js';
import { quote } from '../text/quote.js';

const VALID = /^[A-Za-z0-9_.-]{1,64}$/;

export const paramName: Rule = {
  id: 'param-name',
  *checkTool(tool) {
    for (const name of Object.keys(propertiesOf(tool.subject.inputSchema))) {
      if (VALID.test(name)) continue;
      const fixed = (name.match(/[\w.-]+/g) ?? ['value']).join('_').slice(0, 64);
      yield {
        at: placeWithin(undefined, name),
        message: `The parameter name ${quote(name)} is not 1 to 64 ASCII letters, digits, "_", "." or "-". A model API refuses every tool over one such name.`,
        fix: `Rename the parameter, for example to "${fixed}".`,
      };
    }
  },
};
