// Tools for the secrets that FlowForge stores for webhooks.
import { type Context, Param, type Reply, Tool, z } from 'flowforge-mcp';
import { HIDDEN } from '../api/client.js';
import type { Model } from '../api/types.js';
import { ApiHandler, reads, writes } from '../handler.js';
import { UnpagedList } from '../paging.js';
import { defaulting, newId, optional, optionalFlag, optionalText } from '../params.js';
import { listOutput, listReply, recordOutput, rows } from '../results.js';

const credentialOutput = recordOutput('name');
const credentialType = z.enum(['api_key', 'bearer_token', 'basic_auth', 'custom']);
const TYPES = "Kind of secret: 'api_key', 'bearer_token', 'basic_auth' or 'custom'.";

@Tool({
  name: 'flowforge_list_credentials',
  title: 'List credentials',
  description:
    'List the stored secrets, sorted by name, to see what {{credential:name}} can refer to. Values are never ' +
    'returned, only the first 8 characters of longer ones.',
  ...reads(),
  output: listOutput,
})
export class ListCredentials extends UnpagedList {
  async run(ctx: Context): Promise<Reply> {
    const answer = await this.api.get(ctx, '/api/v1/credentials', {});
    const page = this.slicePage(rows(answer.credentials).map(withoutSecret), this.limit);
    return listReply(page, { ...answer, credentials: page.items });
  }
}

class OneCredential extends ApiHandler {
  @Param(z.string(), "The name in {{credential:name}}, e.g. 'shop_key'.")
  name!: string;
}

@Tool({
  name: 'flowforge_create_credential',
  title: 'Create a credential',
  description:
    "Store a secret, encrypted, for tools' webhook URLs and headers to use as {{credential:name}}. A name in " +
    'use fails with 409: rotate a secret with flowforge_update_credential.',
  ...writes({ idempotent: true }),
  siblings: ['flowforge_update_credential'],
  output: credentialOutput,
})
export class CreateCredential extends ApiHandler {
  @Param(newId, "The name in {{credential:name}}, without '/', e.g. 'shop_key'.")
  name!: string;

  @Param(z.string().meta({ writeOnly: true }), 'The secret. It cannot be read back.')
  value!: string;

  @Param(defaulting(credentialType, 'api_key'), TYPES)
  credential_type!: Model<'CredentialType'>;

  @Param(optionalText, 'What it gives access to. This is not secret.')
  description?: string;

  async run(ctx: Context): Promise<Model<'Credential'>> {
    const { name, value, credential_type, description } = this;
    const credential = await this.api.post(ctx, '/api/v1/credentials', {
      body: { name, value, credential_type, description },
      secret: value,
      advice: {
        409: 'To replace its secret, use flowforge_update_credential.',
        500: 'The server may have no encryption settings.',
      },
    });
    return withoutSecret(credential);
  }
}

@Tool({
  name: 'flowforge_update_credential',
  title: 'Update a credential',
  description:
    "Rotate an existing credential's secret or change its details; omitted fields stay as they are. Tools " +
    'that name it need no change. Old values are lost. For a new name, use flowforge_create_credential.',
  ...writes({ destructive: true, idempotent: true }),
  siblings: ['flowforge_create_credential'],
  output: credentialOutput,
})
export class UpdateCredential extends OneCredential {
  @Param(optional(z.string().min(1)).meta({ writeOnly: true }), 'The new secret. The old one is lost.')
  value?: string;

  @Param(optional(credentialType), TYPES)
  credential_type?: Model<'CredentialType'>;

  @Param(optionalText, 'What it gives access to.')
  description?: string;

  @Param(optionalFlag, 'false marks it inactive and keeps the secret.')
  is_active?: boolean;

  async run(ctx: Context): Promise<Model<'Credential'>> {
    const { name, value, credential_type, description, is_active } = this;
    const credential = await this.api.patch(ctx, '/api/v1/credentials/{name}', {
      path: { name },
      body: { value, credential_type, description, is_active },
      secret: value,
    });
    return withoutSecret(credential);
  }
}

@Tool({
  name: 'flowforge_delete_credential',
  title: 'Delete a credential',
  description:
    'Erase a stored secret, even one that tools still name. This cannot be undone. To replace its value, ' +
    'use flowforge_update_credential instead.',
  ...writes({ destructive: true, idempotent: true }),
  output: z.looseObject({ success: z.boolean() }),
})
export class DeleteCredential extends OneCredential {
  async run(ctx: Context): Promise<{ success: true }> {
    await this.api.delete(ctx, '/api/v1/credentials/{name}', { path: { name: this.name } });
    return { success: true };
  }
}

/** FlowForge returns a short secret whole as its `value_prefix`. Hide any that is not 8 characters and "...". */
function withoutSecret(credential: Model<'Credential'>): Model<'Credential'> {
  return /^.{8}\.{3}$/su.test(credential.value_prefix) ? credential : { ...credential, value_prefix: HIDDEN };
}
