import { isObject } from '../../model/json.js';
import { placeWithin } from '../../schema/walk.js';
import type { Rule } from '../rule.js';
import { quote } from '../text/quote.js';

const VALID = /^[A-Za-z0-9_.-]{1,64}$/;

export const paramName: Rule = {
  id: 'param-name',
  *check({ tools }) {
    for (const tool of tools) {
      const properties = tool.subject.inputSchema?.properties;
      for (const name of isObject(properties) ? Object.keys(properties) : []) {
        if (VALID.test(name)) continue;
        const mended = (name.match(/[\w.-]+/g) ?? ['value']).join('_').slice(0, 64);
        yield {
          on: tool,
          at: placeWithin(undefined, name),
          message: `The parameter name ${quote(name)} is not 1 to 64 ASCII letters, digits, "_", "." or "-". A model API refuses every tool over one such name.`,
          fix: `Rename the parameter, for example to "${mended}".`,
        };
      }
    }
  },
};
