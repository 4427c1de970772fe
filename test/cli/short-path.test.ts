import { resolve } from 'node:path';
import { shortPath } from 'flowforge-mcp';
import { expect, test } from 'vitest';

test.each([
  ['config.yaml', 'config.yaml'],
  ['..data', '..data'],
  ['../config.yaml', resolve('../config.yaml')],
  ['..', resolve('..')],
  ['.', resolve('.')],
])('%s is relative only if it is inside the working folder', (path, shown) => {
  expect(shortPath(resolve(path))).toBe(shown);
});
