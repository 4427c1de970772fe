import { createRequire } from 'node:module';
import type { JsonSchemaType, JsonSchemaValidator, jsonSchemaValidator } from '@modelcontextprotocol/server';

const require = createRequire(import.meta.url);

/** The SDK's own validator, loaded at its first use. It holds a whole copy of Ajv, which few hosts need. */
export class SdkValidator implements jsonSchemaValidator {
  private loaded: jsonSchemaValidator | undefined;

  getValidator<T>(schema: JsonSchemaType): JsonSchemaValidator<T> {
    const sdk: typeof import('@modelcontextprotocol/server/validators/ajv') = require('@modelcontextprotocol/server/validators/ajv');
    this.loaded ??= new sdk.AjvJsonSchemaValidator();
    return this.loaded.getValidator<T>(schema);
  }
}
