import openapiTS, { astToString } from 'openapi-typescript';
import { expect, test } from 'vitest';

const HEADER = `// Made by openapi-typescript from test/fixtures/flowforge/openapi.json. Do not edit.
// To refresh: npx vitest run test/plugins/flowforge --update

`;

test('the generated API types match openapi.json', async () => {
  const types = await openapiTS(new URL('../../fixtures/flowforge/openapi.json', import.meta.url), {
    defaultNonNullable: false,
    emptyObjectsUnknown: true,
    silent: true,
  });
  await expect(HEADER + astToString(types)).toMatchFileSnapshot(
    '../../../plugins/flowforge/api/openapi.generated.ts',
  );
});
